/**
 * The shell that leads a container's session, and outlives the agent.
 *
 * It holds back until the agent has journaled its pid, so a command runs only if the journal knows of it. The command's
 * stdout and stderr are pipes, each read by a relay that copies it to the stream's spool (see `file_spool.ts`). What
 * happens is written to the agent's pipe and, for a later agent, to the file `status` (see `supervisor_status.ts`).
 */
import { RING_SLOTS, SEGMENT_BYTES } from "./file_spool.ts";

/** The shell ignores these, so that a signal to the whole group reaches the command alone. */
const SIGNALS = "HUP INT QUIT ALRM TERM USR1 USR2";
/** `dd` counts reads, however short. Small blocks let it make many before it must be started again. */
const BLOCK_BYTES = 8192;
export const LONGEST_RELAY_PAUSE_MS = 250;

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
 * "3+1 records in", and fewer records than were asked for mean the end of the pipe. Most also count the bytes.
 */
const RELAY = `relay() {
  stream=$1 file=$1 slot=0 start=0 header=0 size=0
  while count=$(((${SEGMENT_BYTES} - size) / ${BLOCK_BYTES})); report=$(dd bs=${BLOCK_BYTES} count=$count 2>&1 >>$file); do
    set -- \${report##*records out}
    if [ "$1" ]; then size=$((size + $1)); else size=$(($(wc -c <$file) - header)); fi
    records=\${report% records in*}
    if [ $((\${records##*[!0-9+]})) -lt $count ]; then tell $stream $((start + size)); return; fi
    [ $size -gt ${SEGMENT_BYTES / 2} ] || continue
    slot=$((slot % ${RING_SLOTS} + 1)) start=$((start + size)) size=0
    file=$stream.$slot header=$((\${#start} + 1))
    await_room
    echo $start >>$file || { report=$(echo $start | dd 2>&1 >>$file); break; }
  done
  tell $stream failed $report
}`;

/**
 * Becomes the command. The agent sends SIGTERM once it has the pid, and must not find it ignored then; SIGPIPE stays
 * ignored for as long as a dead agent's pipe is written to. A subshell's `$$` is its parent's, hence the detour.
 */
const COMMAND = `command_process() (
  trap - ${SIGNALS}
  { read -r pid rest </proc/self/stat; } 2>/dev/null || pid=$(exec /bin/sh -c 'echo $PPID')
  tell pid $pid
  trap - PIPE
  exec </dev/null 2>&3 3>&- 4>&- 5>&-
  . ./launch.sh
)`;

export const SUPERVISOR = `trap '' PIPE ${SIGNALS}
exec 5>>status 4>&1 2>&1
tell() { echo "$*" >&5; echo "$*" >&4; } 2>/dev/null
read -r go || { tell never-started; exit 0; }
set -f
${AWAIT_ROOM}
${RELAY}
${COMMAND}
{ { command_process; tell $?; } | relay stdout; } 3>&1 | relay stderr
exit 0`;
