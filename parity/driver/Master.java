package org.apache.hadoop.yarn.server.resourcemanager;

import java.util.List;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterRequest;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.client.ClientRMProxy;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** An AppMaster that succeeds at once, or, given a label and a count, asks for containers there and holds them. */
public final class Master {
  private static final long HOLD_MS = 300_000;

  public static void main(String[] arguments) throws Exception {
    ApplicationMasterProtocol manager =
        ClientRMProxy.createRMProxy(new YarnConfiguration(), ApplicationMasterProtocol.class);
    manager.registerApplicationMaster(RegisterApplicationMasterRequest.newInstance("localhost", 0, ""));
    if (arguments.length > 0) {
      int count = Integer.parseInt(arguments[1]);
      Resource size = Resource.newInstance(1024, 1);
      ResourceRequest ask =
          ResourceRequest.newInstance(Priority.newInstance(1), ResourceRequest.ANY, size, count, true, arguments[0]);
      manager.allocate(AllocateRequest.newInstance(0, 0, List.of(ask), List.of(), null));
      Thread.sleep(HOLD_MS);
    }
    var farewell = FinishApplicationMasterRequest.newInstance(FinalApplicationStatus.SUCCEEDED, "", "");
    while (!manager.finishApplicationMaster(farewell).getIsUnregistered()) Thread.sleep(100);
  }
}
