package mronline.hook.yarn;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.client.api.NMClient;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.slf4j.LoggerFactory;

/** The NodeManagers that hold the job's containers to their sizes. */
public interface NodeManagers {
  /** Shows a grown container's token to its node, and returns the size to which that node now holds it. */
  long update(Container grown) throws IOException, YarnException;

  static NodeManagers of(Configuration conf) {
    return grown -> {
      try (NMClient client = NMClient.createNMClient()) {
        client.init(conf);
        client.start();
        try {
          client.updateContainerResource(grown);
        } catch (YarnException refused) {
          // It refuses a token that it has already, from an earlier try or from the ResourceManager itself.
          LoggerFactory.getLogger(NodeManagers.class).info("{} was not updated: {}", grown.getId(), refused.getMessage());
        }
        return client.getContainerStatus(grown.getId(), grown.getNodeId()).getCapability().getMemorySize();
      }
    };
  }
}
