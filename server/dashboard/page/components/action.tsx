import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { refresh } from "../live.ts";
import { messageOf } from "../session.ts";
import { Notice } from "./page.tsx";

export interface Action {
  readonly busy: boolean;
  readonly failure?: string;
  run(work: () => Promise<unknown>): Promise<void>;
}

/** Something that the user set off, and how it went. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ busy: false });
  function run(work: () => Promise<unknown>): Promise<void> {
    setState({ busy: true });
    return work().then(
      () => setState({ busy: false }),
      (error) => setState({ busy: false, failure: messageOf(error) }),
    );
  }
  return { ...state, run };
}

interface ConfirmedProps {
  readonly verb: string;
  readonly question: string;
  readonly dangerous?: boolean;
  /** Takes the text of the field named `answer`, if the dialog has one. */
  readonly act: (answer: string) => Promise<unknown>;
  readonly children?: ComponentChildren;
}

function Dialog(
  { verb, question, dangerous, act, children, onClose }: ConfirmedProps & { onClose: () => void },
): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const { run, busy, failure } = useAction();
  const close = (): void => dialog.current?.close();
  useLayoutEffect(() => dialog.current!.showModal(), []);
  function submit(event: JSX.TargetedSubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const answer = String(new FormData(event.currentTarget).get("answer") ?? "").trim();
    run(() => act(answer).then(close).then(refresh));
  }
  return (
    <dialog ref={dialog} class="card padded" aria-label={question} onClose={onClose}>
      <form class="stack" onSubmit={submit}>
        <h2>{question}</h2>
        {children}
        {failure && <Notice tone="bad">{failure}</Notice>}
        <div class="tools">
          <button type="button" onClick={close}>Cancel</button>
          <button type="submit" class={dangerous ? "primary danger" : "primary"} disabled={busy}>{verb}</button>
        </div>
      </form>
    </dialog>
  );
}

/** A button that asks before it acts, and shows a refusal in place. */
export function Confirmed(props: ConfirmedProps): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" onClick={() => setOpen(true)}>{props.verb}…</button>
      {open && <Dialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

interface AnswerProps {
  readonly label: string;
  readonly initial?: string;
  readonly type?: "text" | "number";
  readonly required?: boolean;
  readonly list?: string;
}

export function Answer({ label, initial, ...input }: AnswerProps): JSX.Element {
  return (
    <label class="field">
      {label}
      <input name="answer" autocomplete="off" defaultValue={initial} {...input} />
    </label>
  );
}
