import pytest
from hypothesis import given
from hypothesis import strategies as st

from dopt.core.memory.secrets import MASK, mask

RANDOM = "q7Zp3Kx9Lm2Vb8Nc4Rt6Wy1Hd5Jf0GsA7e3U"
SECRETS = [
    *(
        ("use {} now", prefix + RANDOM[:20])
        for prefix in ("sk-", "sk-ant-api03-", "ghp_", "xoxb-", "sk_live_", "glpat-")
    ),
    ("id {}", "AKIA" + "EXAMPLE0EXAMPLE0"),
    ("here: {}", RANDOM),
    ("密钥是{}，请保存", "sk-" + "0123456789abcdef" * 2),
    ("{}", "-----BEGIN RSA " + "PRIVATE KEY-----\nabc\ndef\n-----END RSA PRIVATE KEY-----"),
    ("jwt {}", "eyJhbGciOiJub25lIn0.eyJzdWIiOiJ4In0.c2ln"),
    ("postgres://app:{}@db/main", "p@ss!word"),
    ("Authorization: Basic {}", "dXNlcjpwdw=="),
    ("curl -u admin:{} https://example.org", "letmein"),
    ("mysql -u root -p{} shop", "letmein"),
    ("my password is {}", "swordfish"),
    ("The password for the admin account is {}.", "swordfish"),
    ("the password is {} for now", "Tr0ub4dor&3"),
    ("the password is {} and the user is bob", "swordfish"),
    ("log in with password {} please", "hunter22"),
    ("Password: {}", "swordfish"),
    ("**Password:** {}", "swordfish"),
    ("login --password {} --verbose", "swordfish"),
    ('{{"password": "{}"}}', "correct horse battery"),
    ("DB_PASS={}", "swordfish"),
    ("export AWS_SECRET_ACCESS_KEY={}", "abc/defGHI+jkl"),
    ("STRIPE_KEY={}", "abcdef123456"),
    ("api_key: {}", "0123456789abcdef0123456789abcdef"),
    ("my API key is {}", "0123456789abcdef"),
    ("https://example.org/?token={}", "a1b2c3d4e5"),
    ("数据库密码是{}，别忘了", "abc123"),
    ("密码：{}", "123456"),
    # In an address.
    ("postgres://a:{}@h", "p4/ss"),
    ("amqp://guest:{}@mq:5672/vhost", "a/b#c?d@e"),
    ("redis://:{}@cache:6379/0", "12345"),
    ("https://{}@github.com/me/repo.git", "0123456789abcdef0123456789abcdef01234567"),
    ("root:{}@tcp(127.0.0.1:3306)/shop", "letmein"),
    ("sqlplus scott/{}@orcl", "tiger"),
    ("https://acct.blob.example.net/c/b?sv=2024&sig={}&se=2027", "a1B2c3%2Fd4e5f6g7h8"),
    # In a variable, a header or a file of settings.
    ("PASS={} ./deploy", "swordfish"),
    ("pass={}", "hunter2"),
    ("SMTPPASS='{}'", "two words"),
    ("  pass: {}", "hunter2"),
    ("X_AUTH={}", "9f86d081884c7d659a2feaa0c55ad015"),
    ("REDISCLI_AUTH={}", "hunter22"),
    ("NEO4J_AUTH={}", "neo4j/swordfish"),
    ("curl -H 'X-Auth: {}' localhost", "9f86d081884c7d65"),
    ('{{"auth": "{}"}}', "dXNlcjpwYXNzd29yZA=="),
    ("GITHUB_PAT={}", "9f86d081884c7d65"),
    ("HASH_SALT={}", "9f86d081884c7d65"),
    ("CARD_PIN={}", "4821"),
    ("<password>{}</password>", "swordfish"),
    ("machine example.org login me password {}", "swordfish"),
    ("requirepass {}", "swordfish"),
    ("requests.get(url, auth=('me', '{}'))", "swordfish"),
    # As a command's argument.
    ("docker login -u me -p {} registry.example.org", "swordfish"),
    ("podman login \\\n  -p '{}' quay.example", "two words"),
    ("echo {} | docker login -u me --password-stdin", "swordfish"),
    ("echo '{}' | sudo -S apt update", "swordfish"),
    ("az login -u me -p {}", "swordfish"),
    ("redis-cli -h cache -a {} ping", "swordfish"),
    ("redis-cli AUTH {}", "swordfish"),
    ("mongosh -u me -p {}", "swordfish"),
    ("sqlcmd -S db -U sa -P {}", "swordfish"),
    ("ldapsearch -x -D cn=admin -w {}", "swordfish"),
    ("smbclient //nas/share -U me%{}", "swordfish"),
    ("unzip -P {} a.zip", "swordfish"),
    ("openssl rsa -passin pass:{} -in a.pem", "swordfish"),
    ("keytool -list -storepass {}", "swordfish"),
    ("htpasswd -bc .htpasswd me {}", "swordfish"),
    ("deploy --pass {} --token-ttl 5", "swordfish"),
    ("vault login --token {}", "s.abc123"),
    # In SQL.
    ("CREATE USER 'a'@'%' IDENTIFIED BY '{}';", "swordfish"),
    ("alter user scott identified by {};", "tiger"),
    ("ALTER USER a IDENTIFIED WITH caching_sha2_password BY '{}'", "two words"),
    ("CREATE ROLE app WITH LOGIN PASSWORD '{}';", "swordfish"),
    ("alter role app with encrypted password '{}'", "swordfish"),
    ("SET PASSWORD FOR a = PASSWORD('{}')", "swordfish"),
]


@pytest.mark.parametrize("around, secret", SECRETS)
def test_a_secret_is_masked_and_its_surroundings_stay(around, secret):
    assert mask(around.format(secret)) == around.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "the password is wrong, and the password field is too narrow",
        "the password is validated on the server",
        "add a password reset page to the token service",
        "def login(password: str, token: Token) -> None:",
        "max_tokens=4096, key=lambda row: row.id, token = lexer.next()",
        "PASSWORD=$DB_PASSWORD and api_key = os.environ['KEY']",
        "revert 394f81fab87f71aa8938d91ff7a067c524ff344b in 5e231473-1e70-45c5-9c18-6510ac844c99",
        "TestParseHttp2FrameHeaderRejectsOversizedPayload fails in task-runner-for-the-web",
        "http://localhost:8080/a@b and git@example.org:me/repo.git",
        "the primary key is customer_id; pwd: /home/me",
        "修改密码页面的样式",
        "https://registry.example.org:8443/@scope/name and docker://alpine:3@sha256:abc",
        "postgres://localhost:5432/shop?user=me@example.org and postgres://app:${DB_PASSWORD}@db/main",
        "ssh://git@example.org:22/me/repo.git and http://[::1]:8080/a@b",
        "PASS=12 FAIL=0; --- PASS: TestLogin2 (0.01s); PASS: test_2fa; second pass: rename",
        "BYPASS=cache COMPASS=north RENDER_PASS_COUNT=3 PASS=$SECRET pass=true",
        "USE_AUTH=true AUTH=oauth2 AUTH_MODE=ldap AUTHOR=someone1 GIT_AUTHOR=abc12345 auth: required",
        "auth: OAuth2PasswordBearer, auth=self.auth2_client, PATH=/usr/lib64 GPIO_PIN=17",
        "docker run -p 8080:80 nginx && mkdir -p build && ssh -p 2222 me@host && psql -p 5432",
        "docker login registry.example.org && docker run -p 8080:80 app",
        "docker login fails, so I ran mkdir -p build",
        'docker login -u me -p "$TOKEN" and redis-cli -a <password>',
        "redis-cli -p 6379 info; ls -a src; mysql -u root -p shop; mysql -P 3306; mysql --port 3306",
        "docker run --name mysql -p 3306:3306 mysql and docker run mongo -p 27017:27017",
        "the bug was identified by bisecting, and each user is identified by email",
        "rows are identified by 'id'; pass --token to the CLI, or use --auth basic",
        "echo $PASSWORD | docker login --password-stdin",
    ],
)
def test_ordinary_text_stays(text):
    assert mask(text) == text


@given(st.lists(st.text() | st.sampled_from([around.format(secret) for around, secret in SECRETS])).map("\n\n;".join))
def test_no_surroundings_let_a_secret_through(text):
    assert RANDOM[:20] not in mask(f"{text}\nsk-{RANDOM}")
