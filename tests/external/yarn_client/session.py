"""A session of the unmodified yarn-api-client: session.py URL, with HEDDLE_TOKEN set unless the server trusts names."""
import os
import sys
import time

from requests.auth import HTTPBasicAuth
from yarn_api_client import ResourceManager
from yarn_api_client.auth import SimpleAuth
from yarn_api_client.errors import APIError

token = os.environ.get("HEDDLE_TOKEN")
user = "admin" if token else "ann"
manager = ResourceManager([sys.argv[1]], auth=HTTPBasicAuth("any", token) if token else SimpleAuth(user))


def same(actual, expected):
    assert actual == expected and type(actual) is type(expected), f"{actual!r} is not {expected!r}"


def reach(application, state):
    give_up_at = time.monotonic() + 30
    while (app := manager.cluster_application(application).data["app"])["state"] != state:
        assert time.monotonic() < give_up_at, app
        time.sleep(0.02)
    return app


def submit(name, command):
    application = manager.cluster_new_application().data["application-id"]
    manager.cluster_submit_application({
        "application-id": application,
        "application-name": name,
        "queue": "dev",
        "am-container-spec": {
            "commands": {"command": command},
            "environment": {"entry": [{"key": "GREETING", "value": "你好 $USER"}]},
        },
        "resource": {"memory": 1024, "vCores": 1},
    })
    return application


same(manager.cluster_information().data["clusterInfo"]["state"], "STARTED")
same(manager.cluster_metrics().data["clusterMetrics"]["totalMB"], 4096)
[node] = manager.cluster_nodes(states=["RUNNING"]).data["nodes"]["node"]
same(manager.cluster_node(node["id"]).data["node"]["availMemoryMB"], 4096)
dev = manager.cluster_scheduler_queue("dev")
same(manager.cluster_queue_partition(dev, "")["absoluteCapacity"], 60.0)
same(manager.cluster_scheduler_queue("nowhere"), None)

greeter = submit("greeter", 'echo "$GREETING" 1><LOG_DIR>/stdout 2><LOG_DIR>/stderr')
same(reach(greeter, "FINISHED")["finalStatus"], "SUCCEEDED")

sleeper = submit("sleeper", "sleep 600")
app = reach(sleeper, "RUNNING")
same((app["user"], app["queue"], app["finalStatus"]), (user, "root.dev", "UNDEFINED"))
[listed] = manager.cluster_applications(states=["RUNNING"], queue="dev", user=user).data["apps"]["app"]
same(listed["id"], sleeper)
same(manager.cluster_application_statistics(states=["RUNNING"]).data["appStatInfo"]["statItem"][0]["count"], 1)
[attempt] = manager.cluster_application_attempts(sleeper).data["appAttempts"]["appAttempt"]
attempt_id = attempt["appAttemptId"]
same(manager.cluster_application_attempt_info(sleeper, attempt_id).data["appAttemptState"], "RUNNING")
[container] = manager.cluster_application_attempt_containers(sleeper, attempt_id).data["container"]
found = manager.cluster_application_attempt_container_info(sleeper, attempt_id, container["containerId"])
same(found.data["nodeId"], node["id"])

manager.cluster_change_application_queue(sleeper, "test")
same(manager.cluster_get_application_queue(sleeper).data["queue"], "root.test")
manager.cluster_change_application_priority(sleeper, 3)
same(manager.cluster_get_application_priority(sleeper).data["priority"], 3)
manager.cluster_update_application_timeout(sleeper, "LIFETIME", "2090-01-01T00:00:00.000+0000")
assert manager.cluster_application_timeout(sleeper, "LIFETIME").data["timeout"]["remainingTimeInSeconds"] > 0
manager.cluster_application_kill(sleeper)
same(manager.cluster_application_state(sleeper).data["state"], "KILLED")


def capacities(**percents):
    return {"update-queue": [
        {"queue-name": f"root.{name}", "params": {"entry": [{"key": "capacity", "value": str(percent)}]}}
        for name, percent in percents.items()
    ]}


manager.cluster_modify_scheduler_conf_mutation(capacities(dev=75, test=25))
same(manager.cluster_scheduler_queue("dev")["capacity"], 75.0)
setting = {"name": "yarn.scheduler.capacity.root.test.capacity", "value": "25"}
assert setting in manager.cluster_scheduler_conf_mutation().data["property"]
try:
    manager.cluster_modify_scheduler_conf_mutation(capacities(dev=90))
    sys.exit("115% was accepted")
except APIError as error:
    assert "115" in str(error), error

print(greeter, container["containerId"])
