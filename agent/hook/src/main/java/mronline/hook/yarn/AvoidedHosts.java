package mronline.hook.yarn;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.yarn.api.records.ResourceBlacklistRequest;

/** Lays the hosts that a policy avoids over Hadoop's own blacklist, and takes back only what it added. */
final class AvoidedHosts {
  private final Set<String> hadoops = new HashSet<>();
  private final Set<String> everAvoided = new HashSet<>();

  /** Says our whole part each time, so that a lost call or a restarted ResourceManager needs no special care. */
  ResourceBlacklistRequest merge(ResourceBlacklistRequest request, Set<String> avoided) {
    List<String> additions = new ArrayList<>(request.getBlacklistAdditions());
    List<String> removals = new ArrayList<>(request.getBlacklistRemovals());
    hadoops.addAll(additions);
    hadoops.removeAll(removals);
    everAvoided.addAll(avoided);
    for (String host : everAvoided) {
      if (!hadoops.contains(host)) {
        removals.remove(host);
        (avoided.contains(host) ? additions : removals).add(host);
      }
    }
    return ResourceBlacklistRequest.newInstance(additions, removals);
  }
}
