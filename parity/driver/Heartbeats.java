package org.apache.hadoop.yarn.server.resourcemanager;

import java.util.*;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNode;

/**
 * Order 0 takes the nodes as listed, and order 1 in reverse. The later ones take turns at three kinds:
 * one shuffle that is kept, a new shuffle for each round, and a new shuffle in which a node beats up to four times.
 * In the negative orders, one partition's nodes beat many times before the next one's: -1 as listed, -2 in reverse.
 */
final class Heartbeats {
  private static final int BEATS_IN_A_TURN = 64;

  private final List<RMNode> nodes;
  private final int order;
  private final Random random;

  Heartbeats(List<RMNode> listed, int order) {
    this.nodes = new ArrayList<>(listed);
    this.order = order;
    // Neighbouring seeds would start Random on nearly the same numbers.
    this.random = new Random(new SplittableRandom(order).nextLong());
    if (order == 1 || order == -2) Collections.reverse(nodes);
    if (order > 1) Collections.shuffle(nodes, random);
  }

  /** A request borrows only after it has missed as many offers as there are nodes, so quiet must last longer. */
  int quietRounds() {
    return order < 0 ? 1 : nodes.size() + 2;
  }

  List<RMNode> nextRound() {
    if (order < 0) return partitionByPartition();
    if (order < 2 || order % 3 == 2) return nodes;
    List<RMNode> round = new ArrayList<>();
    for (RMNode node : nodes) round.addAll(Collections.nCopies(order % 3 == 0 ? 1 : 1 + random.nextInt(4), node));
    Collections.shuffle(round, random);
    return round;
  }

  private List<RMNode> partitionByPartition() {
    Map<Set<String>, List<RMNode>> partitions = new LinkedHashMap<>();
    for (RMNode node : nodes) partitions.computeIfAbsent(node.getNodeLabels(), label -> new ArrayList<>()).add(node);
    List<RMNode> round = new ArrayList<>();
    for (List<RMNode> members : partitions.values()) Collections.nCopies(BEATS_IN_A_TURN, members).forEach(round::addAll);
    return round;
  }
}
