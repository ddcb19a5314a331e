// Written by `ubp install`. OpenCode has no command hooks, so this plugin passes its events on to ubp.
import { execFile } from "node:child_process";

const { program, args, ownerOnly, highEffort, timeout } = SETTINGS;

export const UltraBuilderPro = async ({ directory }) => {
  // Never rejects, because a throw in a hook would block the tool or end the run.
  const call = (hook, input, output) =>
    new Promise((done) => {
      const child = execFile(program, args, { cwd: directory, timeout }, (error, stdout) => {
        try {
          done((!error && JSON.parse(stdout)) || {});
        } catch {
          done({});
        }
      });
      child.stdin.on("error", () => {}).end(JSON.stringify({ hook, directory, input, output }));
    }).catch(() => ({}));

  return {
    config: async (config) => {
      const asRules = (value) => (typeof value === "string" ? { "*": value } : { ...value });
      config.permission = asRules(config.permission);
      const hidden = Object.fromEntries(ownerOnly.map((name) => [name, "deny"]));
      config.permission.skill = { ...asRules(config.permission.skill), ...hidden };
    },
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      const { context } = await call("experimental.chat.system.transform", { sessionID });
      if (context) output.system.push(context);
    },
    "chat.message": async ({ sessionID }, output) => {
      const { context } = await call("chat.message", { sessionID });
      const messageID = output.message.id;
      const id = `${output.parts.at(-1)?.id ?? "prt_"}u`;
      if (context) output.parts.push({ id, sessionID, messageID, type: "text", text: context, synthetic: true });
    },
    "tool.execute.before": async (input, output) => {
      if (!["bash", "write", "edit", "apply_patch"].includes(input.tool)) return;
      const { deny } = await call("tool.execute.before", input, { args: output.args });
      if (deny) throw new Error(deny);
    },
    "tool.execute.after": async (input, output) => {
      if (!["bash", "write", "edit", "apply_patch", "task"].includes(input.tool)) return;
      const { context } = await call("tool.execute.after", input, input.tool === "task" ? { output: output.output } : {});
      if (context) output.output += `\n\n${context}`;
    },
    "experimental.session.compacting": async ({ sessionID }) => {
      await call("experimental.session.compacting", { sessionID });
    },
    event: async ({ event }) => {
      if (event.type === "session.idle" || event.type === "session.compacted") await call("event", event);
    },
    // This hook's input holds the provider's key, so it never goes to ubp.
    "chat.params": async ({ agent, model }, { options }) => {
      const isDefault = options.reasoningEffort === undefined || options.reasoningEffort === "medium";
      // A model that cannot reason would refuse the request. Of a self-configured one nothing is known.
      const mayReason = model.capabilities?.reasoning || model.api?.npm === "@ai-sdk/openai-compatible";
      if (highEffort && agent !== "title" && mayReason && isDefault) options.reasoningEffort = "high";
    },
  };
};
