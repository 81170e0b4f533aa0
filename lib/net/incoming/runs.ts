/** A set of whole numbers that is small when they come in runs. */
export class Runs {
  /** In rising order: where each run begins, and the number after its last. */
  readonly #edges: number[] = [];

  /** `steps` are the distances from each edge to the next, which print shorter than the edges. */
  constructor(steps: readonly number[] = []) {
    let edge = 0;
    for (const step of steps) {
      edge += step;
      this.#edges.push(edge);
    }
  }

  get steps(): number[] {
    return this.#edges.map((edge, index, edges) => edge - (edges[index - 1] ?? 0));
  }

  has(number: number): boolean {
    return this.#edgesUpTo(number) % 2 === 1;
  }

  /** The number must not be in the set. */
  add(number: number): void {
    const edges = this.#edges;
    const at = this.#edgesUpTo(number);
    const [joinsLast, joinsNext] = [edges[at - 1] === number, edges[at] === number + 1];
    if (joinsLast && joinsNext) edges.splice(at - 1, 2);
    else if (joinsLast) edges[at - 1] = number + 1;
    else if (joinsNext) edges[at] = number;
    else edges.splice(at, 0, number, number + 1);
  }

  #edgesUpTo(number: number): number {
    return this.#edges.findLastIndex((edge) => edge <= number) + 1;
  }
}
