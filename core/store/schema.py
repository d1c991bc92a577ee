"""The store's layout, as numbered steps. A released step is never edited: append a new one."""

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE sessions (
            id TEXT PRIMARY KEY, host TEXT NOT NULL, model TEXT NOT NULL, workspace TEXT NOT NULL, parent TEXT,
            title TEXT NOT NULL DEFAULT '', started REAL NOT NULL, updated REAL NOT NULL, ended REAL,
            pid INTEGER NOT NULL, pid_started REAL NOT NULL, state BLOB NOT NULL DEFAULT '{}')""",
        "CREATE INDEX sessions_by_start ON sessions (started)",
        "CREATE INDEX sessions_by_workspace ON sessions (workspace, started)",
        "CREATE INDEX sessions_by_parent ON sessions (parent) WHERE parent IS NOT NULL",
        "CREATE INDEX sessions_open ON sessions (started) WHERE ended IS NULL",
        """CREATE TABLE settings (
            scope TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (scope, name)) WITHOUT ROWID""",
        # AUTOINCREMENT: the marker of a purged result must never lead to another one.
        """CREATE TABLE results (
            number INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT NOT NULL, call_id TEXT NOT NULL,
            tool TEXT NOT NULL, summary TEXT NOT NULL, step INTEGER NOT NULL, at REAL NOT NULL,
            is_error INTEGER NOT NULL, chars INTEGER NOT NULL, shown_chars INTEGER NOT NULL,
            modes TEXT NOT NULL DEFAULT '', age INTEGER NOT NULL DEFAULT 0, pointers TEXT NOT NULL DEFAULT '')""",
        "CREATE INDEX results_by_call ON results (session, call_id)",
        "CREATE INDEX results_by_session ON results (session, number)",
        """CREATE TABLE originals (
            number INTEGER PRIMARY KEY REFERENCES results ON DELETE CASCADE,
            arguments BLOB NOT NULL, text BLOB NOT NULL)""",
        # NULL: as the original.
        """CREATE TABLE shown (
            number INTEGER PRIMARY KEY REFERENCES results ON DELETE CASCADE, arguments BLOB, text BLOB)""",
        """CREATE TABLE steps (
            session TEXT NOT NULL, step INTEGER NOT NULL, at REAL NOT NULL, model TEXT NOT NULL,
            prompt_tokens INTEGER NOT NULL, without_tokens INTEGER NOT NULL, aged INTEGER NOT NULL, usd REAL,
            PRIMARY KEY (session, step)) WITHOUT ROWID""",
        """CREATE TABLE totals (
            scope TEXT NOT NULL, topic TEXT NOT NULL, name TEXT NOT NULL, measure TEXT NOT NULL, value REAL NOT NULL,
            PRIMARY KEY (scope, topic, name, measure)) WITHOUT ROWID""",
        # What a proxy has changed in a request, to be repeated in every later one.
        """CREATE TABLE edits (key TEXT PRIMARY KEY, session TEXT NOT NULL, edit BLOB NOT NULL)""",
        "CREATE INDEX edits_by_session ON edits (session)",
        # Append-only: a claim's state is the sum of its entries.
        """CREATE TABLE ledger (
            number INTEGER PRIMARY KEY, session TEXT NOT NULL, at REAL NOT NULL, entry BLOB NOT NULL)""",
        "CREATE INDEX ledger_by_session ON ledger (session, number)",
    ),
    (
        # Each host has one name. Format 1 stored Claude Code's as `claude-code`.
        "UPDATE sessions SET host = 'claude' WHERE host = 'claude-code'",
        "UPDATE OR REPLACE settings SET scope = replace(scope, ':claude-code', ':claude') "
        "WHERE scope IN ('hidden:claude-code', 'catalogue:claude-code')",
        "UPDATE OR REPLACE totals SET scope = 'host:claude' WHERE scope = 'host:claude-code'",
    ),
    (
        "ALTER TABLE sessions ADD COLUMN forked_from TEXT",
        "ALTER TABLE sessions ADD COLUMN ephemeral INTEGER NOT NULL DEFAULT 0",
        "CREATE INDEX sessions_by_source ON sessions (forked_from) WHERE forked_from IS NOT NULL",
    ),
    (
        # Edits are kept by item, for every host. Those of format 1 are made anew from `shown` at a resume.
        "DROP TABLE edits",
        """CREATE TABLE edits (
            session TEXT NOT NULL, key TEXT NOT NULL, edit BLOB NOT NULL, PRIMARY KEY (session, key))""",
        "CREATE INDEX edits_by_key ON edits (key)",
        "ALTER TABLE results ADD COLUMN ran TEXT NOT NULL DEFAULT ''",
    ),
    (
        """CREATE TABLE misses (
            session TEXT NOT NULL, step INTEGER NOT NULL, at REAL NOT NULL, cause TEXT NOT NULL, detail TEXT NOT NULL,
            idle_s REAL NOT NULL, tokens INTEGER NOT NULL, usd REAL, PRIMARY KEY (session, step)) WITHOUT ROWID""",
        """CREATE TABLE harms (
            number INTEGER PRIMARY KEY, session TEXT NOT NULL, step INTEGER NOT NULL, at REAL NOT NULL,
            kind TEXT NOT NULL, subject TEXT NOT NULL)""",
        "CREATE INDEX harms_by_session ON harms (session, step)",
        """CREATE TABLE limit_readings (
            host TEXT NOT NULL, window_s INTEGER NOT NULL, at REAL NOT NULL, used_percent REAL NOT NULL,
            resets_at REAL, PRIMARY KEY (host, window_s, at)) WITHOUT ROWID""",
        # AUTOINCREMENT: a session must never add to a row that was made after its own was cleared.
        """CREATE TABLE trial_units (
            number INTEGER PRIMARY KEY AUTOINCREMENT, held_out INTEGER NOT NULL, host TEXT NOT NULL,
            model TEXT NOT NULL DEFAULT '', turns INTEGER NOT NULL DEFAULT 0, steps INTEGER NOT NULL DEFAULT 0,
            usd REAL NOT NULL DEFAULT 0, unpriced_steps INTEGER NOT NULL DEFAULT 0,
            setbacks INTEGER NOT NULL DEFAULT 0, limit_readings INTEGER NOT NULL DEFAULT 0,
            limit_points REAL NOT NULL DEFAULT 0)""",
    ),
    (
        """CREATE TABLE spending (
            number INTEGER PRIMARY KEY, at REAL NOT NULL, host TEXT NOT NULL, workspace TEXT NOT NULL,
            model TEXT NOT NULL, prompt_tokens INTEGER NOT NULL, usd REAL, input REAL NOT NULL,
            cache_read REAL NOT NULL, cache_write REAL NOT NULL, cache_write_1h REAL NOT NULL, output REAL NOT NULL)""",
        "CREATE INDEX spending_by_time ON spending (at)",
        "INSERT INTO spending SELECT NULL, at, host, workspace, steps.model, prompt_tokens, usd, 0, 0, 0, 0, 0 "
        "FROM steps JOIN sessions ON id = session ORDER BY at",
    ),
)
