/** Closes things in the reverse of the order in which they were opened. */
export class Opened {
  private readonly things: { close(): unknown }[] = [];

  add<Thing extends { close(): unknown }>(thing: Thing): Thing {
    this.things.unshift(thing);
    return thing;
  }

  async closeAll(): Promise<void> {
    for (const thing of this.things.splice(0)) await thing.close();
  }
}
