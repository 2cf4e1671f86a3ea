/** Logistic approximation of the normal distribution function, which is within 1% of it. */
const cdf = (x: number): number => 1 / (1 + Math.exp(-1.702 * x));

interface Weight {
  mean: number;
  variance: number;
}

/** How much a feature is thought to matter before anything is seen. */
const PRIOR: Weight = { mean: 0, variance: 0.5 };
/** Sampling at full width would spend a small budget on exploring alone. */
const EXPLORATION = 0.6;

/**
 * Learns the chance of a yes from named features, one observation at a time: Bayesian probit regression
 * with an independent Gaussian for each weight.
 */
export class Probit {
  readonly #weights = new Map<string, Weight>();

  learn(features: readonly string[], isYes: boolean): void {
    const weights = features.map((name) => this.#weights.get(name) ?? PRIOR);
    const sign = isYes ? 1 : -1;
    const spread = Math.sqrt(weights.reduce((sum, { variance }) => sum + variance, 1));
    const fit = (sign * weights.reduce((sum, { mean }) => sum + mean, 0)) / spread;
    // The inverse Mills ratio, by a close bound that stays stable far out in the tail.
    const surprise =
      fit < 0
        ? (Math.sqrt(fit ** 2 + 8 / Math.PI) - fit) / 2
        : Math.exp(-(fit ** 2) / 2) / Math.sqrt(2 * Math.PI) / cdf(fit);
    const narrowing = Math.min(1, surprise * (surprise + fit));
    weights.forEach(({ mean, variance }, index) => {
      this.#weights.set(features[index] as string, {
        mean: mean + (sign * surprise * variance) / spread,
        variance: variance * (1 - (narrowing * variance) / spread ** 2),
      });
    });
  }

  /** One plausible version of the truth, for Thompson sampling. `random` gives numbers in [0, 1). */
  sample(random: () => number): (features: readonly string[]) => number {
    const drawn = new Map<string, number>();
    const weightOf = (name: string): number => {
      let weight = drawn.get(name);
      if (weight === undefined) {
        const { mean, variance } = this.#weights.get(name) ?? PRIOR;
        const normal = Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
        weight = mean + EXPLORATION * Math.sqrt(variance) * normal;
        drawn.set(name, weight);
      }
      return weight;
    };
    return (features) => cdf(features.reduce((sum, name) => sum + weightOf(name), 0));
  }
}
