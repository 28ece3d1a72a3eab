export const clampValue = (value, low, high) => Math.min(high, Math.max(low, value));
