// The content that Python gathered, unpacked and indexed. Keys from a repository go in maps, not objects.

const content = JSON.parse(document.getElementById("content").textContent);
const { agents, documents, lookup } = content;
const documentsById = new Map(documents.map((doc) => [doc.id, doc]));
const documentsByPath = new Map(
  documents.filter((doc) => doc.type !== "server" && doc.type !== "hook").map((doc) => [doc.path, doc]),
);

const unbuiltIds = new Set(content.unbuilt);
const pointerTokens = agents.map((agent) => new Map(agent.pointers));

for (const doc of documents) {
  doc.reach = doc.reach.map((packed, index) => unpackReach(packed, pointerTokens[index].get(doc.id) ?? 0));
  doc.launchTokens = Math.max(0, ...doc.reach.map((reach) => reach.launchTokens));
  doc.isUnbuilt = unbuiltIds.has(doc.id);
  doc.waivers = [];
  doc.outgoing = [];
  doc.incoming = [];
}
for (const waiver of content.waivers) documentsById.get(waiver.rule).waivers.push(waiver);
for (const [sourceId, kind, targetId] of content.relations) {
  const source = documentsById.get(sourceId);
  const target = documentsById.get(targetId);
  // A link or an import is a mention too. They sort before it.
  if (kind === "mentions" && source.outgoing.some(({ other }) => other === target)) continue;
  source.outgoing.push({ kind, other: target });
  target.incoming.push({ kind, other: source });
}

/** `inPointers` is what the lines that lead to it cost at launch, which an agent may get beside its text. */
function unpackReach(packed, inPointers) {
  const unmet = ["", "never", "this agent does not load it by itself", 0, 0, 0, null, ""];
  const [, arrives, reason, times, tokens, indexPages, file, trust] = packed ?? unmet;
  const launchTokens = inPointers + (arrives === "launch" ? tokens : 0);
  return { arrives, reason, file, trust, times, tokens, indexPages, inPointers, launchTokens };
}

/** Among the agents that get a document in this way. */
function highestCost(doc, arrives) {
  return Math.max(0, ...doc.reach.filter((reach) => reach.arrives === arrives).map((reach) => reach.tokens));
}

/** For each path, the number of its answer, or null. A folder's path ends in a slash; the root's is empty. */
const answerNumbers = new Map();
for (const [folder, names] of lookup.folders) {
  for (const [name, answer] of names) answerNumbers.set(folder ? `${folder}/${name}` : name, answer);
}

/** For each agent, `explain`'s totals for a path. Undefined if there is no answer. */
function answerFor(path) {
  return lookup.answers[answerNumbers.get(path)];
}

/** `explain`'s rows for a path and an agent. */
function rowsFor(path, agentNumber) {
  const numbers = [...lookup.rootRows[agentNumber], ...answerFor(path)[agentNumber].rows];
  const rows = numbers.map((number) => {
    const [id, arrives, reason, times, tokens, indexPages] = lookup.rows[number];
    return [id, { id, arrives, reason, times, tokens, indexPages }];
  });
  return [...new Map(rows).values()];
}
