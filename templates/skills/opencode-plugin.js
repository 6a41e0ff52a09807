// Puts flow's handoff in front of the model that summarises a session, so that it outlasts compaction.
export const FlowPickup = async ({ $, directory }) => ({
  "experimental.session.compacting": async (_input, output) => {
    const said = await $`dodo-flow team pickup --hook`
      .cwd(directory)
      .quiet()
      .nothrow()
      .text();
    if (said.trim()) {
      output.context.push(
        `Keep this in the summary:\n${JSON.parse(said).hookSpecificOutput.additionalContext}`,
      );
    }
  },
});
