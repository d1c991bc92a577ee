# Reads "token NUL sign command NUL" from stdin, runs the command, and answers "NUL token NUL code NUL directory NUL".
# The sign is = if the command is known to parse.
# It is sent as one line, so that bash counts a command's lines from 1: end each statement with a semicolon.
exec 198<&0 199>&1 </dev/null 2>/dev/null;
shopt -s expand_aliases;

# Leaves functions, sourced files and loops one by one, without leaving the shell. With extdebug, a DEBUG trap that
# fails has the command after it skipped.
__dopt_unwind='{
    (( BASH_SUBSHELL == 0 )) || builtin exit 1;
    builtin return 1 || { builtin trap - DEBUG; ! builtin continue 9999; };
} 2>/dev/null';
__dopt_stop='[[ ${FUNCNAME-} == __dopt_next ]] || {
    builtin set +e;
    builtin shopt -s extdebug;
    builtin trap "$__dopt_unwind" DEBUG;
    builtin eval "$__dopt_unwind";
} 2>/dev/null';
# Under `set -e` a failure ends the command, as it would end a script, but the shell stays.
__dopt_failed='{ __dopt_code=$?; [[ $- != *e* || $BASH_SUBSHELL != 0 ]] || builtin eval "$__dopt_stop"; } 2>/dev/null';
__dopt_last=$'\n\n{ __dopt_code=$?; \\builtin set +euxv +o pipefail; } 2>/dev/null';

__dopt_next() {
    builtin set +euxv +o pipefail;
    builtin shopt -u extdebug;
    builtin trap : USR2;
    [[ $PWD == /* && $PWD -ef . ]] || PWD=$(builtin pwd -P) || PWD=$(builtin pwd);
    while
        builtin printf '\0%s\0%s\0%s\0' "$__dopt_token" "$__dopt_code" "$PWD" >&199;
        LC_ALL=C IFS= TMOUT= builtin read -r -d '' -u 198 __dopt_token || builtin exit;
        LC_ALL=C IFS= TMOUT= builtin read -r -d '' -u 198 __dopt_command || builtin exit;
        # Parsed first and whole, so that a command with an open quote or heredoc does not half run.
        __dopt_sign=${__dopt_command:0:1} __dopt_command=${__dopt_command:1} __dopt_fault=;
        [[ $__dopt_sign == = ]] ||
            __dopt_fault=$(builtin shopt -s extglob; builtin eval $'\\builtin set -n\n'"$__dopt_command" 2>&1);
        [[ -n $__dopt_fault ]];
    do
        builtin printf '%s\n' "$__dopt_fault" >&199;
        __dopt_code=syntax;
    done;
    __dopt_code=1;
};

__dopt_token=ready __dopt_code=0;
while __dopt_next; do
    builtin set -E;
    builtin trap "$__dopt_failed" ERR;
    builtin trap "$__dopt_stop" USR2;
    for __dopt_once in 1; do
        builtin eval -- "$__dopt_command$__dopt_last" </dev/null >&199 2>&1 198<&- 199>&-;
    done;
done
