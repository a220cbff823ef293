import { parseTree, type JSONPath, type Node, type ParseError } from "jsonc-parser";
import { useMemo, useState } from "react";
import { count } from "./format";
import { Code } from "./parts";

const pageSize = 100;
const longestText = 100_000;

/** Gets a field's path, and its value as it was sent. */
export type Pick = (path: JSONPath, source: string) => void;

/** Shows JSON from its own text, so that numbers keep their digits and keys their order. Other text shows as it is. */
export function JsonTree({ text, pick }: { text: string; pick?: Pick }) {
  const root = useMemo(() => {
    const errors: ParseError[] = [];
    const tree = parseTree(text, errors, { disallowComments: true });
    return errors.length ? undefined : tree;
  }, [text]);
  if (!root?.children?.length) return <Code>{text.length > longestText ? `${text.slice(0, longestText)}…` : text}</Code>;
  return (
    <div className="code tree" tabIndex={0}>
      <Children node={root} path={[]} text={text} pick={pick} />
    </div>
  );
}

interface Props {
  node: Node;
  path: JSONPath;
  text: string;
  pick?: Pick;
}

function Children({ node, path, ...rest }: Props) {
  const [shown, setShown] = useState(pageSize);
  const children = node.children ?? [];
  return (
    <>
      {children.slice(0, shown).map((child, i) => {
        const [key, value] = child.type === "property" ? [child.children![0]!.value as string, child.children![1]!] : [i, child];
        return <Entry key={i} node={value} path={[...path, key]} {...rest} />;
      })}
      {children.length > shown && (
        <button type="button" className="link" onClick={() => setShown(shown + pageSize)}>
          Show more of {children.length.toLocaleString()}
        </button>
      )}
    </>
  );
}

function Entry(props: Props) {
  const { node, path, text, pick } = props;
  const [open, setOpen] = useState(path.length < 2 && node.length < 4000);
  const key = <span className="key">{path.at(-1)}</span>;
  if (node.children?.length) {
    return (
      <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          {key} <span className="muted">{count(node.children.length, node.type === "array" ? "item" : "field")}</span>
        </summary>
        {open && (
          <div className="branch">
            <Children {...props} />
          </div>
        )}
      </details>
    );
  }
  const source = text.slice(node.offset, node.offset + Math.min(node.length, longestText));
  const line = (
    <>
      {key}:{" "}
      <span className={node.type}>
        {source}
        {node.length > longestText && "…"}
      </span>
    </>
  );
  return pick ? (
    <button type="button" className="leaf" onClick={() => pick(path, source)}>
      {line}
    </button>
  ) : (
    <div className="leaf">{line}</div>
  );
}
