package org.apache.hadoop.yarn.server.resourcemanager;

import java.util.*;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNode;

/**
 * Order 0 takes the nodes as listed, and order 1 in reverse. The later ones take turns at three kinds:
 * one shuffle that is kept, a new shuffle for each round, and a new shuffle in which a node beats up to four times.
 */
final class Heartbeats {
  private final List<RMNode> nodes;
  private final int order;
  private final Random random;

  Heartbeats(List<RMNode> listed, int order) {
    this.nodes = new ArrayList<>(listed);
    this.order = order;
    // Neighbouring seeds would start Random on nearly the same numbers.
    this.random = new Random(new SplittableRandom(order).nextLong());
    if (order == 1) Collections.reverse(nodes);
    if (order > 1) Collections.shuffle(nodes, random);
  }

  List<RMNode> nextRound() {
    if (order < 2 || order % 3 == 2) return nodes;
    List<RMNode> round = new ArrayList<>();
    for (RMNode node : nodes) round.addAll(Collections.nCopies(order % 3 == 0 ? 1 : 1 + random.nextInt(4), node));
    Collections.shuffle(round, random);
    return round;
  }
}
