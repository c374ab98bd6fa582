// The page's words for arrivals, relations and severities.

const ARRIVALS = {
  launch: { label: "At launch", meaning: "Loaded at the start of every session." },
  "on-read": { label: "On read", meaning: "Loaded when the agent opens a file that it applies to." },
  "on-request": { label: "On request", meaning: "Loaded only if the agent or a person asks for it." },
  pointer: { label: "Pointer", meaning: "The agent gets one line with a link, and may not follow it." },
  indexed: {
    label: "In an index",
    meaning: "The agent gets no line about it, only a link to a list that has one.",
  },
  never: { label: "Never", meaning: "It does not reach the agent." },
};

const RELATIONS = {
  part_of: "is part of",
  conflicts: "conflicts with",
  related: "relates to",
  links: "links to",
  mentions: "cites",
  symlink: "is a symlink to",
  nested: "is nested in",
};
const SEVERITIES = { error: "error", warning: "warning", info: "remark" };

/** The key in ARRIVALS. `explain` calls both a line and an entry in an index a pointer. */
function arrivalOf({ arrives, indexPages }) {
  return indexPages ? "indexed" : arrives;
}

function relationLabel(kind) {
  return RELATIONS[kind] ?? kind;
}

function number(value) {
  return value.toLocaleString("en");
}

function count(value, noun) {
  const plural = noun === "memory" ? "memories" : `${noun}s`;
  return `${number(value)} ${value === 1 ? noun : plural}`;
}
