#!/usr/bin/env bash
# slurm_node.sh DIRECTORY CONTROLLER_PORT NODE_PORT
# Runs a one-node Slurm on loopback until it gets SIGTERM. Clients need SLURM_CONF=DIRECTORY/slurm.conf.
# It needs Debian's slurm-wlm and munge, and neither systemd nor cgroups.
set -euo pipefail
directory=$1
export PATH=$PATH:/usr/sbin SLURM_CONF=$directory/slurm.conf

# Under NoInAddrAny, Slurm listens on the address of the host's name.
if [[ $(getent ahostsv4 "$(hostname)" | head -n1) != 127.* ]]; then
  exec unshare --uts -- bash -c 'hostname localhost && exec "$@"' - "$0" "$@"
fi
address=$(getent ahostsv4 "$(hostname)" | awk 'NR == 1 { print $1 }')

mkdir -p "$directory"/{state,spool}
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$(hostname -s)($address)
SlurmctldPort=$2
SlurmdPort=$3
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthType=auth/munge
AuthInfo=socket=$directory/munge.socket
StateSaveLocation=$directory/state
SlurmdSpoolDir=$directory/spool
SlurmctldPidFile=$directory/slurmctld.pid
SlurmdPidFile=$directory/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
MpiDefault=none
MailProg=/bin/true
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MaxArraySize=4
ReturnToService=2
NodeName=node NodeHostname=$(hostname -s) NodeAddr=$address CPUs=2 RealMemory=4000
PartitionName=main Nodes=node Default=YES
PartitionName=other Nodes=node
END

(umask 077 && head -c 128 /dev/urandom >"$directory/munge.key")
trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT
munged --foreground --force --socket="$directory/munge.socket" --key-file="$directory/munge.key" \
  --pid-file="$directory/munged.pid" --seed-file="$directory/munged.seed" &
for _ in {1..600}; do [[ -S $directory/munge.socket ]] && break; sleep 0.1; done
slurmctld -D -i &
slurmd -D -N node &
wait -n
