import { type Command, command } from "../command.ts";
import { outlinesOf } from "../completion/outline.ts";
import { SCRIPTS } from "../completion/scripts.ts";
import { print } from "../output.ts";
import { program } from "../parsing/commander.ts";

export function completionCommand(): Command {
  return command("completion", "Print a script that lets a shell complete heddle's commands and flags.", [
    'eval "$(heddle completion bash)"',
    'eval "$(heddle completion zsh)"',
    "heddle completion fish | source",
  ])
    .addArgument({ usage: "<shell>", description: "whose script", choices: Object.keys(SCRIPTS) })
    .action(async (shell: keyof typeof SCRIPTS) => {
      print(SCRIPTS[shell](outlinesOf(await program())));
    });
}
