import { ArrowUp, ImagePlus, X } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState, type KeyboardEvent, type ReactNode } from "react";
import { useRefusal } from "../api/directory";
import { useChange } from "../api/hooks";
import { Button } from "../ui/actions";
import { draftOf } from "../ui/drafts";
import { Notice } from "../ui/parts";

export interface Command {
  name: string;
  description?: string | null;
}

interface Props<Result> {
  commands: Command[];
  send: (text: string, images: File[]) => Promise<Result>;
  done?: (result: Result) => void;
  /** More buttons. */
  children?: ReactNode;
}

export function Composer<Result>({ commands, send, done, children }: Props<Result>) {
  const [draft] = useState(() => draftOf("message"));
  const [text, setText] = useState(draft.text ?? "");
  useEffect(() => draft.keep(text), [draft, text]);
  const [images, setImages] = useState<File[]>([]);
  const [choice, setChoice] = useState(0);
  const [dismissed, setDismissed] = useState(false);
  const picker = useRef<HTMLInputElement>(null);
  const refusal = useRefusal("OPERATOR");
  const change = useChange<void, Result>(async () => {
    const result = await send(text, images);
    draft.keep("");
    // What was added while the message was on its way stays.
    setText((now) => (now.startsWith(text) ? now.slice(text.length) : now));
    setImages((now) => now.filter((image) => !images.includes(image)));
    return result;
  }, done);

  const typed = /^\/(\S*)$/.exec(text)?.[1]?.toLowerCase();
  const offers = typed === undefined || dismissed ? [] : commands.filter(({ name }) => name.startsWith(typed)).slice(0, 8);
  const ready = (text.trim() !== "" || images.length > 0) && !change.isPending;

  function type(value: string) {
    setText(value);
    setChoice(0);
    setDismissed(false);
  }

  function attach(files: FileList | null | undefined, event?: { preventDefault(): void }) {
    if (!files?.length) return;
    event?.preventDefault();
    setImages([...images, ...files]);
  }

  // A file may be dropped anywhere, or the browser would leave the page to show it.
  const drop = useEffectEvent((event: DragEvent) => attach(event.dataTransfer?.files, event));
  useEffect(() => {
    const listening = new AbortController();
    addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault(), listening);
    addEventListener("drop", (event) => drop(event), listening);
    return () => listening.abort();
  }, []);

  function onKeyDown(event: KeyboardEvent) {
    const offer = offers[choice];
    if (event.nativeEvent.isComposing || event.shiftKey) return;
    if (offer && (event.key === "Enter" || event.key === "Tab")) type(`/${offer.name} `);
    else if (offer && event.key === "ArrowDown") setChoice((choice + 1) % offers.length);
    else if (offer && event.key === "ArrowUp") setChoice((choice + offers.length - 1) % offers.length);
    else if (offer && event.key === "Escape") setDismissed(true);
    else if (event.key !== "Enter") return;
    else if (ready) change.mutate();
    event.preventDefault();
  }

  return (
    <div className="composer">
      {offers.length > 0 && (
        <div role="listbox" id="commands" aria-label="Commands">
          {offers.map(({ name, description }, i) => (
            <div
              key={name}
              id={`command-${i}`}
              role="option"
              className="clip"
              aria-selected={i === choice}
              onMouseDown={(event) => {
                event.preventDefault();
                type(`/${name} `);
              }}
            >
              <code>/{name}</code> <span className="muted">{description}</span>
            </div>
          ))}
        </div>
      )}
      {change.error && <Notice tone="bad">{change.error.message.replace(/^(text|images): /, "")}</Notice>}
      <div className="row">
        {images.map((image, i) => (
          <span key={i} className="attachment">
            <Thumbnail image={image} />
            <Button label={`Remove ${image.name}`} icon={X} bare onClick={() => setImages(images.toSpliced(i, 1))} />
          </span>
        ))}
      </div>
      <textarea
        aria-label="Message"
        placeholder={refusal ?? "Write a message…"}
        disabled={!!refusal}
        autoFocus={matchMedia("(pointer: fine)").matches}
        value={text}
        aria-autocomplete="list"
        aria-controls={offers.length ? "commands" : undefined}
        aria-activedescendant={offers.length ? `command-${choice}` : undefined}
        onChange={(event) => type(event.target.value)}
        onKeyDown={onKeyDown}
        // Office programs copy a picture of the text along with it.
        onPaste={(event) => attach(event.clipboardData.types.includes("text/rtf") ? null : event.clipboardData.files, event)}
      />
      <div className="row">
        <input
          ref={picker}
          type="file"
          hidden
          multiple
          accept="image/png,image/jpeg,image/gif,image/webp"
          value=""
          onChange={(event) => attach(event.target.files)}
        />
        <Button label="Attach images" icon={ImagePlus} bare needs="OPERATOR" onClick={() => picker.current?.click()} />
        <span className="grow" />
        {children}
        <Button label="Send" icon={ArrowUp} primary disabled={!ready} onClick={() => change.mutate()} />
      </div>
    </div>
  );
}

function Thumbnail({ image }: { image: File }) {
  const [url, setUrl] = useState<string>();
  useEffect(() => {
    const url = URL.createObjectURL(image);
    setUrl(url);
    return () => URL.revokeObjectURL(url);
  }, [image]);
  return <img src={url} alt={image.name} />;
}
