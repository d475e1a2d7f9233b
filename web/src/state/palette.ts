const COLOURS = 8;

/** Gives a run the same colour wherever it is drawn, as far as that leaves a chart's lines distinct. */
export class Palette {
  private readonly slots = new Map<string, number>();

  colours(runIds: (string | null)[]): string[] {
    const taken = new Set<number>();
    return runIds.map((runId) => {
      if (runId && !this.slots.has(runId)) this.slots.set(runId, this.slots.size % COLOURS);
      if (taken.size === COLOURS) taken.clear();
      let slot = this.slots.get(runId ?? "") ?? 0;
      while (taken.has(slot)) slot = (slot + 1) % COLOURS;
      taken.add(slot);
      return `var(--series-${slot})`;
    });
  }
}
