package mronline.hook.yarn;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.junit.jupiter.api.Test;

class AskTableTest {
  private static final List<Integer> MAPS = Collections.singletonList(20);
  private static final Resource SIZE = Resource.newInstance(1024, 1);

  private final AskTable table = new AskTable(MAPS);

  private static ResourceRequest ask(String place, int count) {
    return ResourceRequest.newInstance(Priority.newInstance(20), place, SIZE, count);
  }

  private void grant(AskTable.Group group, String host) {
    Container container = Container.newInstance(null, NodeId.newInstance(host, 8041), "", SIZE, Priority.newInstance(20), null);
    container.setAllocationRequestId(group.id);
    table.granted(container);
  }

  private AskTable.Group wantOne(boolean steered) {
    AskTable.Group group = table.ours(table.stock(20), 20, steered, null);
    group.wantMore(1);
    return group;
  }

  @Test
  void aGroupThatStartsAgainSaysOnlyThePlacesThatAGrantMayHaveUsed() {
    List<ResourceRequest> asks = new ArrayList<>(Collections.singletonList(ask("*", 100)));
    for (int host = 0; host < 100; host++) {
      asks.add(ask("node-" + host, 1));
    }
    table.absorb(asks);
    AskTable.Group group = wantOne(false);
    assertEquals(101, table.changes(MAPS).size());
    grant(group, "node-7");
    table.absorb(Collections.emptyList());
    wantOne(false);
    assertEquals("node-7 *", String.join(" ", table.changes(MAPS).stream().map(ResourceRequest::getResourceName).toArray(String[]::new)));
  }

  @Test
  void theResourceManagerHoldsTheWantedPlacesThroughGrantsAndRestarts() {
    Random random = new Random(17);
    Map<String, Integer> hadoops = new HashMap<>();
    Map<Long, Map<String, Integer>> held = new HashMap<>();
    table.absorb(Collections.singletonList(ask("*", 1)));
    for (int beat = 0; beat < 2000; beat++) {
      String place = random.nextInt(4) == 0 ? "/rack" : "node-" + random.nextInt(5);
      hadoops.put(place, random.nextInt(3));
      table.absorb(Collections.singletonList(ask(place, hadoops.get(place))));
      hadoops.values().removeIf(count -> count == 0);
      assertEquals(hadoops.keySet().stream().anyMatch(name -> name.startsWith("node")), table.stock(20).wantsSomeHost());

      int kind = random.nextInt(3);
      AskTable.Group group = kind == 0 ? table.stock(20) : wantOne(kind == 1);
      if (kind == 1) {
        group.wantOneMoreAt(place);
      }
      for (ResourceRequest ask : table.changes(kind == 0 ? Collections.emptyList() : MAPS)) {
        held.computeIfAbsent(ask.getAllocationRequestId(), id -> new HashMap<>()).put(ask.getResourceName(), ask.getNumContainers());
      }
      Map<String, Integer> places = held.get(group.id);
      places.values().removeIf(count -> count == 0);
      Map<String, Integer> wanted = new HashMap<>(kind == 1 ? Collections.singletonMap(place, 1) : hadoops);
      wanted.put("*", 1);
      assertEquals(wanted, places, "beat " + beat);

      if (random.nextBoolean()) {
        String host = "node-" + random.nextInt(5);
        for (String used : new String[] {host, "/rack", "*"}) {
          places.computeIfPresent(used, (name, count) -> count - 1);
        }
        grant(group, host);
      } else if (random.nextInt(20) == 0) {
        held.clear();
        table.resendEverything();
      }
    }
  }
}
