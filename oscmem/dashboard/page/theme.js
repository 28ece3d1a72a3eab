// Colors and the font for canvas drawing. Those shared with the stylesheets are read from layout.css.

const rootStyle = getComputedStyle(document.documentElement);
const getCssProperty = (name) => rootStyle.getPropertyValue(name).trim();
const VOICE_COLORS = [
  ...["#ffb347", "#4fc9f0", "#ff6f91", "#8fe388", "#b79cff", "#f4e869", "#4fe0c0", "#ff8a5c"],
  ...["#7d9bff", "#f08cf0", "#bfd94a", "#d9a679", "#9fd8e8", "#ffb8c6", "#4fb884", "#b0a8c8"],
];

export const MONOSPACE_FONT = getCssProperty("--font-monospace");
export const COLORS = {
  background: getCssProperty("--canvas-background"),
  text: getCssProperty("--text"),
  mutedText: getCssProperty("--text-muted"),
  secondary: getCssProperty("--secondary"),
  success: getCssProperty("--success"),
  error: getCssProperty("--error"),
  player: "#ffffff",
  gridLine: "#232a35",
  barLine: "#4a5568",
};

/** Return the color of `voice`, counted from 1. */
export const getVoiceColor = (voice) => VOICE_COLORS.at((voice - 1) % VOICE_COLORS.length);
