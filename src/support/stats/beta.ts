/** ln Γ(x) for x > 0: Stirling's series, after stepping x up to where that is exact to 1e-14. */
export function logGamma(x: number): number {
  let [z, product] = [x, 1];
  for (; z < 15; z++) product *= z;
  const w = 1 / (z * z);
  const series = (1 / 12 - w * (1 / 360 - w * (1 / 1260 - w * (1 / 1680 - w / 1188)))) / z;
  return (z - 0.5) * Math.log(z) - z + Math.log(2 * Math.PI) / 2 + series - Math.log(product);
}

/** The regularised incomplete beta function, by its continued fraction (DLMF 8.17.22). */
function betaCdf(x: number, a: number, b: number): number {
  if (x > (a + 1) / (a + b + 2)) return 1 - betaCdf(1 - x, b, a);
  let [value, upper, lower] = [1, 1, 0];
  for (let step = 1; step < 10_000; step++) {
    const m = Math.floor(step / 2);
    const top = step % 2 === 0 ? m * (b - m) : -(a + m) * (a + b + m);
    const term = (top * x) / ((a + step - 1) * (a + step));
    lower = 1 / (1 + term * lower || 1e-300);
    upper = 1 + term / upper || 1e-300;
    value *= upper * lower;
    if (Math.abs(upper * lower - 1) < 1e-14) break;
  }
  const logBeta = logGamma(a) + logGamma(b) - logGamma(a + b);
  return Math.exp(a * Math.log(x) + b * Math.log1p(-x) - logBeta) / (a * value);
}

export function betaQuantile(p: number, a: number, b: number): number {
  let [low, high] = [0, 1];
  for (let step = 0; step < 48; step++) {
    const middle = (low + high) / 2;
    if (betaCdf(middle, a, b) < p) low = middle;
    else high = middle;
  }
  return (low + high) / 2;
}

/** The value that Student's t exceeds, in either direction, with probability `alpha`. */
export function criticalT(alpha: number, freedom: number): number {
  const x = betaQuantile(1 - alpha, 0.5, freedom / 2);
  return Math.sqrt((freedom * x) / (1 - x));
}
