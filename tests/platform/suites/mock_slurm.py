"""A mock sbatch and squeue: `mock_slurm.py DIRECTORY sbatch|squeue ARGUMENTS`.

DIRECTORY/state.json holds the site's settings and its queue. The mock has no clock: a task runs during the squeue call
at which its `polls` count reaches 0. Messages and the handling of flags and variables follow Slurm 22.05.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

SUBMISSION_FAILED = "sbatch: error: Batch job submission failed: "
POLICY_VIOLATION = "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)"


def parse_flags(arguments):
    flags = {}
    for previous, argument in zip(["", *arguments], arguments, strict=False):
        if previous == "-M" or (argument.startswith("-M") and argument != "-M"):
            flags["--clusters"] = argument.removeprefix("-M")
        else:
            name, _, value = argument.partition("=")
            flags[name] = value
    return flags


def run_sbatch(state, arguments):
    flags = parse_flags(arguments[:-1])
    last_index, _, throttle = flags.get("--array", "0-0").removeprefix("0-").partition("%")
    size = int(last_index) + 1
    if "--array" in flags and size > state.get("max_array_size", 1001):
        return SUBMISSION_FAILED + "Invalid job array specification"
    if len(state["queue"]) + size > state.get("submit_limit", 10_000):
        reason = state.get("limit_reason", "QOSMaxSubmitJobPerUserLimit")
        return state.get("limit_message", f"sbatch: error: {reason}\n{SUBMISSION_FAILED}{POLICY_VIOLATION}")
    variable = os.environ.get("SLURM_CLUSTERS") or os.environ.get("SBATCH_CLUSTERS")
    cluster = flags.get("--clusters", variable or state.get("forced_cluster", "")).split(",")[-1]
    job_id = 100 + len(state["arrays"])
    state["arrays"].append({"size": size, "throttle": int(throttle or 0), "script": Path(arguments[-1]).read_text()})
    state["time_limit"] = flags.get("--time", os.environ.get("SBATCH_TIMELIMIT"))
    for index in range(size):
        output = flags["--output"].replace("%a", str(index))
        state["queue"].append(
            {
                "id": job_id,
                "index": index if "--array" in flags else "N/A",
                "name": flags["--job-name"],
                "cluster": cluster or "home",
                "polls": state.get("polls", 2),
                "output": os.environ.get("SBATCH_ERROR", output),
            }
        )
    state["max_queued"] = max(state.get("max_queued", 0), len(state["queue"]))
    if state.pop("lose_reply", False):
        return SUBMISSION_FAILED + "Socket timed out on send/recv operation"
    line = "" if "--quiet" in flags else f"{job_id};{cluster}" if cluster else job_id
    print(state.get("stdout", "{}").format(line))
    return "sbatch: --wait is not mocked" if "--wait" in flags or "SBATCH_WAIT" in os.environ else None


def run_task(state, task):
    if "kill_message" in state:
        with Path(task["output"]).open("a") as output:
            output.write(state["kill_message"])
    elif task["name"] != "other" and task["index"] in state.get("run_only", [task["index"]]):
        variables = {} if task["index"] == "N/A" else {"SLURM_ARRAY_TASK_ID": str(task["index"])}
        script = state["arrays"][task["id"] - 100]["script"]
        subprocess.run(["sh"], input=script, text=True, env=os.environ | variables)


def run_squeue(state, arguments):
    flags = parse_flags(arguments)
    state["squeue_calls"] = state.get("squeue_calls", 0) + 1
    if state["squeue_calls"] in state.get("failing_calls", []):
        print("slurm_load_jobs error: Socket timed out on send/recv operation", file=sys.stderr)
        return state.get("failure_status", 1)
    for task in list(state["queue"]):
        task["polls"] -= 1
        if task["polls"] == 0:
            run_task(state, task)
            state["queue"].remove(task)
    is_hidden = state.get("hidden_partition") and "--all" not in flags
    is_filtered = any(name.startswith("SQUEUE_") for name in os.environ)
    if is_hidden or is_filtered or state["squeue_calls"] in state.get("stale_calls", []):
        return None
    for cluster in flags.get("--clusters", os.environ.get("SLURM_CLUSTERS", "home")).split(","):
        if "--clusters" in flags:
            print(f"CLUSTER: {cluster}")
        for task in state["queue"]:
            is_visible = "--me" not in flags or not task.get("other_user")
            if is_visible and task["cluster"] == cluster and flags.get("--name", task["name"]) == task["name"]:
                print(f"{task['id']}_{task['index']}")
    return None


if __name__ == "__main__":
    state_file = Path(sys.argv[1], "state.json")
    state = json.loads(state_file.read_text())
    error = {"sbatch": run_sbatch, "squeue": run_squeue}[sys.argv[2]](state, sys.argv[3:])
    state_file.with_suffix(".new").write_text(json.dumps(state))
    state_file.with_suffix(".new").replace(state_file)
    sys.exit(error)
