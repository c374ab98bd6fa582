// Runs the agent of Cursor's SDK against a stand-in for its server, which asks for one tool call after another.
// Input: {sdk, folder, requests}. The last line of the output: the client's replies, a list for each request.
const { readFileSync, readdirSync } = require("node:fs");
const { createServer } = require("node:http");
const { gunzipSync } = require("node:zlib");

const job = JSON.parse(readFileSync(0, "utf8"));
const EXECUTOR = "./src/agent/local-executor.ts";
const PROTOCOLS = ["agent/v1/agent_pb", "agent/v1/agent_service_pb", "aiserver/v1/bidi_pb"];

// The SDK exports no message types. Its bundler hands each module a loader, through which they can be had.
function captureLoader() {
  const holdsExecutor = (name) => name.endsWith(".js") && readFileSync(`${job.sdk}/${name}`, "utf8").includes(`"${EXECUTOR}"(`);
  const { modules } = require(`${job.sdk}/${readdirSync(job.sdk).find(holdsExecutor)}`);
  const captured = {};
  modules[EXECUTOR] = new Proxy(modules[EXECUTOR], {
    apply(define, self, values) {
      captured.load = values[2];
      return Reflect.apply(define, self, values);
    },
  });
  return captured;
}

class Conversation {
  replies = [];
  #bundle = captureLoader();
  #stream;

  open(response) {
    this.#stream = response.writeHead(200, { "content-type": "application/connect+proto" });
    this.#askNext();
  }

  receive(body) {
    const { data, dataBinary } = this.#type("BidiAppendRequest").fromBinary(body);
    const bytes = data ? Buffer.from(data, "hex") : dataBinary;
    const message = this.#type("AgentClientMessage").fromBinary(bytes).toJson();
    if (message.execClientMessage) this.replies.at(-1).push(message.execClientMessage);
    if (message.execClientControlMessage?.streamClose) this.#askNext();
  }

  #askNext() {
    const request = job.requests[this.replies.length];
    if (request) {
      const id = this.replies.push([]);
      this.#say({ execServerMessage: { ...request, id, execId: `call-${id}`, acceptHookAdditionalContexts: true } });
    } else {
      this.#say({ interactionUpdate: { textDelta: { text: "Done." } } });
      this.#say({ interactionUpdate: { turnEnded: {} } });
      this.#write(2, Buffer.from("{}"));
      this.#stream.end();
    }
  }

  #say(fields) {
    this.#write(0, this.#type("AgentServerMessage").fromJson(fields).toBinary());
  }

  // An envelope of the Connect protocol: a flag, which is 2 for the end, then the length and the bytes.
  #write(flag, bytes) {
    const envelope = Buffer.concat([Buffer.of(flag, 0, 0, 0, 0), bytes]);
    envelope.writeUInt32BE(bytes.length, 1);
    this.#stream.write(envelope);
  }

  #type(name) {
    const types = PROTOCOLS.flatMap((file) => Object.values(this.#bundle.load(`../proto/dist/generated/${file}.js`)));
    return types.find((type) => type?.typeName?.split(".").at(-1) === name);
  }
}

async function serve(conversation, request, response) {
  const received = Buffer.concat(await request.toArray());
  const method = request.url.split("/").at(-1);
  if (method === "RunSSE") return conversation.open(response);
  if (method === "BidiAppend") {
    conversation.receive(request.headers["content-encoding"] === "gzip" ? gunzipSync(received) : received);
  }
  const isProto = /proto/.test(request.headers["content-type"] ?? "");
  response.setHeader("content-type", isProto ? "application/proto" : "application/json");
  // One object serves as the reply to the login and as the list of models.
  response.end(isProto ? "" : JSON.stringify({ accessToken: "none", items: [{ id: "scripted", displayName: "Scripted" }] }));
}

const conversation = new Conversation();
const server = createServer((request, response) => serve(conversation, request, response));
server.listen(0, "127.0.0.1", async () => {
  process.env.CURSOR_BACKEND_URL = `http://127.0.0.1:${server.address().port}`;
  const local = { cwd: job.folder, settingSources: ["project"] };
  const agent = await require(`${job.sdk}/index.js`).Agent.create({ apiKey: "none", model: { id: "scripted" }, local });
  const run = await agent.send("Work.");
  await run.wait();
  process.stdout.write(`\n${JSON.stringify(conversation.replies)}`, () => process.exit(0));
});
