// The engine words its advice for the command line. These say what to do in the page instead.

type Rewording = [said: RegExp, instead: string];

const HINTS: Rewording[] = [
  [/, or with `--input [^`]*` or \w+$/, ""],
  [/ with `--input`$/, " in the stack file"],
  [/^name one in `stack`$/, "add a stack file beside factory.ub, such as dev.ub"],
  [/give the key in `key`;/, "the playground has a key;"],
  [
    /`gabion state restore` sets it aside.*/,
    "to start without this state, reset or remove the project",
  ],
];

const KCL: Rewording[] = [
  [/pass `-D ([^`]*)`/g, "write `$1` under Options"],
  [/`-D '([^`]*)'`/g, "`$1`"],
  [/with `-D`/g, "under Options"],
  [/with `-D name=value`/g, "`name=value` under Options"],
  [/name a package from elsewhere with `-E [^`]*`/g, "in the playground a program is one file"],
];

const COMMAND = /`(gabion |--)[a-z]/;

export function hintHere(hint: string): string {
  const text = reword(hint, HINTS);
  return COMMAND.test(text) ? `${text} (commands and flags need the command line)` : text;
}

export function kclMessageHere(message: string): string {
  return reword(message, KCL);
}

/** On a machine, missing state may mean a wrong directory. Here it only means a new stack. */
export function planTextHere(text: string): string {
  return text.replace(/^There is no state at (.*)\.\n/, "This is the first plan of $1.\n");
}

function reword(text: string, rewordings: Rewording[]): string {
  return rewordings.reduce((sofar, [said, instead]) => sofar.replace(said, instead), text);
}
