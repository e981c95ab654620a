import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../data/api.ts';
import { Sentence } from './marks.tsx';

/** The trimmed text of the form's field of that name. */
export type Fields = (name: string) => string;

interface FormProps {
  /** What the button that sends it says. */
  action: string;
  isDangerous?: boolean;
  send: (field: Fields) => Promise<unknown>;
  close?: () => void;
  children?: ComponentChildren;
}

/** A refusal is shown in place, and what was typed stays. */
export function Form({ action, isDangerous, send, close, children }: FormProps) {
  const [problem, setProblem] = useState<string>();
  const [isBusy, setBusy] = useState(false);
  async function submit(form: HTMLFormElement) {
    const data = new FormData(form);
    setBusy(true);
    setProblem(undefined);
    try {
      await send((name) => String(data.get(name) ?? '').trim());
      close?.();
    } catch (error) {
      setProblem(messageOf(error));
    }
    setBusy(false);
  }
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        if (!isBusy) void submit(event.currentTarget);
      }}
    >
      {children}
      {problem && (
        <p class="notice bad" role="alert">
          <Sentence text={problem} />
        </p>
      )}
      <div class="buttons">
        {close && (
          <button type="button" onClick={close}>
            Cancel
          </button>
        )}
        <button type="submit" class={isDangerous ? 'danger' : 'primary'} aria-disabled={isBusy}>
          {action}
        </button>
      </div>
    </form>
  );
}

/** Its children get the function that closes it. The browser keeps the focus inside, and gives it back. */
interface DialogProps {
  title: string;
  children: (close: () => void) => ComponentChildren;
}

function Dialog({ title, onClose, children }: DialogProps & { onClose: () => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <h2>{title}</h2>
      {children(() => dialog.current?.close())}
    </dialog>
  );
}

export function DialogButton({ text, kind, ...dialog }: DialogProps & { text: string; kind?: string }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button type="button" class={kind} onClick={() => setOpen(true)}>
        {text}
      </button>
      {isOpen && <Dialog {...dialog} onClose={() => setOpen(false)} />}
    </>
  );
}
