# shellcheck shell=bash
# `step NAME COMMAND...` runs a command and prints how long it took. All times are printed again at the end.

step_times=()
trap 'printf "%s\n" "" "${step_times[@]}" "$(step_time "$SECONDS" "in all")"' EXIT

step_time() {
    printf '%3d:%02d  %s' $(($1 / 60)) $(($1 % 60)) "$2"
}

step() {
    local name="$1" start="$SECONDS"
    shift
    echo "== $name"
    "$@"
    step_times+=("$(step_time $((SECONDS - start)) "$name")")
    echo "== ${step_times[-1]}"
}
