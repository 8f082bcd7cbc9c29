# shellcheck shell=bash
# Bash completion for tfdsname. The program itself knows the candidates.

_tfdsname() {
    # COMP_WORDS is split at : and =, which references hold, so split the line at spaces instead.
    local line=${COMP_LINE:0:COMP_POINT} words answers answer
    read -ra words <<<"${line//[\'\"\\]/}"
    [[ $line == *[[:space:]] ]] && words+=('')
    mapfile -t answers < <("${1/#\~/$HOME}" --complete "${words[@]:1}" 2>/dev/null)

    COMPREPLY=()
    case ${answers[0]-} in
    :files) compopt -o default ;;
    :dirs) compopt -o dirnames ;;
    *)
        # Readline replaces only $2, the part of the word after its last break.
        local kept=$((${#words[-1]} - ${#2}))
        for answer in "${answers[@]}"; do
            printf -v answer %q "${answer:kept}"
            COMPREPLY+=("${answer//\\,/,}")
        done
        ;;
    esac
}

complete -F _tfdsname tfdsname
