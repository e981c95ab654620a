"""Drives a cluster through the stock yarn-api-client: yarn_client.py WEB_ADDRESS RUNNING_APPLICATION ADMIN_TOKEN."""
import sys
import time
import unittest

from yarn_api_client import NodeManager, ResourceManager
from yarn_api_client.auth import SimpleAuth
from yarn_api_client.errors import APIError

WEB, RUNNING, TOKEN = sys.argv[1:]


def as_admin(request):
    request.headers["Authorization"] = f"Bearer {TOKEN}"
    return request


def eventually(read):
    deadline = time.monotonic() + 30
    while not (value := read()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value


class Reading(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.rm = ResourceManager([WEB], auth=SimpleAuth("alice"))

    def test_cluster(self):
        self.assertEqual(self.rm.cluster_information().data["clusterInfo"]["haState"], "ACTIVE")
        metrics = self.rm.cluster_metrics().data["clusterMetrics"]
        self.assertEqual((metrics["totalMB"], metrics["activeNodes"], metrics["appsRunning"]), (12288, 2, 1))

    def test_scheduler(self):
        self.assertEqual(self.rm.cluster_scheduler().data["scheduler"]["schedulerInfo"]["type"], "capacityScheduler")
        self.assertIsNone(self.rm.cluster_scheduler_queue("missing"))
        partition = self.rm.cluster_queue_partition(self.rm.cluster_scheduler_queue("default"), "X")
        self.assertEqual(partition["absoluteUsedCapacity"], 25.0)
        self.assertTrue(self.rm.cluster_scheduler_queue_availability(partition, 95))

    def test_applications(self):
        found = self.rm.cluster_applications(states=["RUNNING"], queue="default", limit=5, de_selects=["timeouts"])
        self.assertEqual([app["id"] for app in found.data["apps"]["app"]], [RUNNING])
        self.assertEqual(self.rm.cluster_applications(user="nobody").data, {"apps": {}})
        self.assertEqual(
            self.rm.cluster_application_statistics(states=["RUNNING"]).data["appStatInfo"]["statItem"],
            [{"state": "RUNNING", "type": "*", "count": 1}],
        )
        self.assertEqual(self.rm.cluster_application(RUNNING).data["app"]["runningContainers"], 2)
        self.assertEqual(self.rm.cluster_application_state(RUNNING).data, {"state": "RUNNING"})
        self.assertEqual(self.rm.cluster_get_application_queue(RUNNING).data, {"queue": "root.default"})
        self.assertEqual(self.rm.cluster_get_application_priority(RUNNING).data, {"priority": 0})
        [timeout] = self.rm.cluster_application_timeouts(RUNNING).data["timeouts"]["timeout"]
        self.assertEqual(timeout["expiryTime"], "UNLIMITED")
        self.assertEqual(self.rm.cluster_application_timeout(RUNNING, "LIFETIME").data["timeout"], timeout)

    def test_attempts(self):
        [attempt] = self.rm.cluster_application_attempts(RUNNING).data["appAttempts"]["appAttempt"]
        ids, master = (RUNNING, attempt["appAttemptId"]), attempt["containerId"]
        self.assertEqual(self.rm.cluster_application_attempt_info(*ids).data["amContainerId"], master)
        self.assertEqual(len(self.rm.cluster_application_attempt_containers(*ids).data["container"]), 2)
        container = self.rm.cluster_application_attempt_container_info(*ids, master).data
        self.assertEqual(container["nodeId"], attempt["nodeId"])

    def test_nodes(self):
        nodes = self.rm.cluster_nodes(states=["RUNNING"]).data["nodes"]["node"]
        [labelled] = [node for node in nodes if node.get("nodeLabels") == ["X"]]
        self.assertEqual(self.rm.cluster_node(labelled["id"]).data["node"]["numContainers"], 1)

        nm = NodeManager(labelled["nodeHTTPAddress"], auth=SimpleAuth("alice"))
        self.assertEqual(nm.node_information().data["nodeInfo"]["id"], labelled["id"])
        self.assertEqual([app["id"] for app in nm.node_applications(state="RUNNING").data["apps"]["app"]], [RUNNING])
        [container] = nm.node_containers().data["containers"]["container"]
        self.assertEqual(nm.node_application(RUNNING).data["app"]["containerids"], [container["id"]])
        self.assertEqual(nm.node_container(container["id"]).data["container"]["state"], "RUNNING")


class Writing(unittest.TestCase):
    def test_submit_change_and_kill(self):
        rm = ResourceManager([WEB], auth=SimpleAuth("alice"))
        app = rm.cluster_new_application().data["application-id"]
        rm.cluster_submit_application({
            "application-id": app,
            "application-name": "from Python",
            "max-app-attempts": 2,
            "resource": {"memory": 1024, "vCores": 1},
            "am-container-spec": {"commands": {"command": "sleep 60"}},
        })

        def launched():
            attempt = rm.cluster_application_attempts(app).data["appAttempts"]["appAttempt"][-1]
            return attempt["appAttemptState"] == "LAUNCHED" and attempt

        rm.cluster_container_signal(eventually(launched)["containerId"], "FORCEFUL_SHUTDOWN")
        eventually(lambda: (launched() or {}).get("id") == 2)
        self.assertEqual(rm.cluster_change_application_priority(app, 3).data, {"priority": 3})
        self.assertEqual(rm.cluster_change_application_queue(app, "default").data, {"queue": "root.default"})
        expiry = "2099-01-01T00:00:00.000+0000"
        self.assertEqual(rm.cluster_update_application_timeout(app, "LIFETIME", expiry).data["timeout"]["expiryTime"], expiry)

        with self.assertRaisesRegex(APIError, "403"):
            ResourceManager([WEB], auth=SimpleAuth("bob")).cluster_application_kill(app)
        self.assertEqual(rm.cluster_application_kill(app).data, {"state": "KILLED"})
        report = rm.cluster_application(app).data["app"]
        self.assertEqual((report["user"], report["name"], report["finalStatus"]), ("alice", "from Python", "KILLED"))

    def test_node_resource(self):
        rm = ResourceManager([WEB], auth=as_admin)
        size = {"resource": {"memory": 8192, "vCores": 7}, "overCommitTimeout": -1}
        self.assertEqual(rm.cluster_node_update_resource("plain", size).data["resourceInfo"]["vCores"], 7)
        self.assertEqual(rm.cluster_node("plain").data["node"]["totalResource"]["vCores"], 7)


unittest.main(argv=sys.argv[:1], verbosity=2)
