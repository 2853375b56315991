/**
 * The shell that leads a container's session, and outlives the agent.
 *
 * It starts two relays and the runner (see `runner_script.ts`). The runner's stdout and stderr are pipes, each read by a
 * relay that copies it to the stream's spool (see `file_spool.ts`). What happens is written to the agent's pipe (4) and,
 * for a later agent, to the file `status` (5): see `supervisor_status.ts`.
 *
 * Its first argument is the `cgroup.procs` for the runner to join, or empty. The others are the runner's command, which
 * may enclose it. The supervisor stays outside both, so a task can neither starve it nor forge what it says.
 */
import { RING_SLOTS, SEGMENT_BYTES } from "./file_spool.ts";

/** In its first container's folder. They are made beforehand, so that only the agent's account can read them. */
export const SUPERVISOR_FILES = ["stdout", "stderr", "status", "results"];

/** The shell ignores these, so that a signal to the whole group reaches the command alone. */
export const SIGNALS = "HUP INT QUIT ALRM TERM USR1 USR2";
/** `dd` counts reads, however short. Small blocks let it make many before it must be started again. */
const BLOCK_BYTES = 8192;
export const LONGEST_RELAY_PAUSE_MS = 250;

/**
 * Opens a pipe, to read on 6 and write on 7. A here-document is one in most shells, and Linux can open its other end.
 * A pipeline would cost two more forks, and a named pipe, which serves elsewhere, two more programs.
 */
const OPEN_PIPE = `open_pipe() {
  exec 6<<END

END
  [ -p /proc/self/fd/6 ] && read -r line <&6 && exec 7>/proc/self/fd/6 && return
  if [ -w . ]; then fifo=pipe; else fifo=work/.heddle-pipe; fi
  mkfifo $fifo || exit
  exec 7<>$fifo 6<$fifo 7>$fifo
  rm $fifo
}`;

/** Runs `dd` and keeps what it says, through the pipe on 8 and 9. `$(dd)` would cost a fork, and a file needs room. */
const COPY = `copy() {
  dd "$@" 2>&9 >>$file
  code=$? report=
  printf '\\n.\\n' >&9
  while read -r line <&8 && [ "$line" != . ]; do report="$report $line"; done
  return $code
}`;

/** Waits until the agent has emptied the next segment. Meanwhile the pipe fills, and the command blocks. */
const AWAIT_ROOM = `await_room() {
  tries=0
  while [ -s $file ]; do
    tries=$((tries + 1))
    if [ $tries -le 20 ]; then pause=0.01; else pause=${LONGEST_RELAY_PAUSE_MS / 1000}; fi
    sleep $pause 2>/dev/null || sleep 1
  done
}`;

/**
 * `dd` is the one POSIX tool that writes each read at once, and can stop without having read ahead. It reports
 * "3+1 records in", and fewer records than were asked for mean the end of the pipe. Most also count the bytes. A shell
 * that cannot fork exits on the spot, hence the trap.
 */
const RELAY = `relay() {
  exec <&6 >&4 3>&- 6<&- 7>&-
  stream=$1 file=$1 slot=0 start=0 header=0 size=0
  trap 'tell $stream \${ending:-failed Cannot fork}' EXIT
  while count=$(((${SEGMENT_BYTES} - size) / ${BLOCK_BYTES})); copy bs=${BLOCK_BYTES} count=$count; do
    set -- \${report##*records out}
    if [ "$1" ]; then size=$((size + $1)); else size=$(($(wc -c <$file) - header)); fi
    records=\${report% records in*}
    if [ $((\${records##*[!0-9+]})) -lt $count ]; then ending=$((start + size)); exit; fi
    [ $size -gt ${SEGMENT_BYTES / 2} ] || continue
    slot=$((slot % ${RING_SLOTS} + 1)) start=$((start + size)) size=0
    file=$stream.$slot header=$((\${#start} + 1))
    await_room
    echo $start >>$file || { report=$(echo $start | dd 2>&1 >>$file); break; }
  done
  ending="failed $report"
  exit
}`;

/** Leaves the relay's pipe open on 7. */
const START_RELAY = `start_relay() {
  open_pipe
  exec 8<&6 9>&7
  open_pipe
  relay $1 &
  relays="$relays $!"
  exec 6<&- 8<&- 9>&-
}`;

/** The supervisor's own stdin and stdout are the runner's line to the agent. */
const START_RUNNER = `(
  trap - PIPE ${SIGNALS}
  [ -z "$1" ] || echo 0 >"$1" || exit
  shift
  exec "$@" 2>&1 >&3 3>&- 4>&- 5>>results
)`;

export const SUPERVISOR = `trap '' PIPE ${SIGNALS}
exec 5>>status 4>&2
tell() { echo "$*" >&5; echo "$*" >&4; } 2>/dev/null
set -f
${[OPEN_PIPE, COPY, AWAIT_ROOM, RELAY, START_RELAY].join("\n")}
start_relay stdout
exec 3>&7
start_relay stderr
tell relays $relays
${START_RUNNER}
code=$?
exec >&4 3>&- 7>&-
tell $code
wait`;
