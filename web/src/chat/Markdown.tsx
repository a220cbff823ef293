import { memo } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import gfm from "remark-gfm";
import { Code } from "../ui/parts";

// An answer is hostile text. The library shows HTML as text and drops script URLs; an image is named, never loaded.
const components: Components = {
  img: ({ src, alt }) => (
    <span className="muted">
      [image{alt && `: ${alt}`}] {src}
    </span>
  ),
  a: ({ href, children }) =>
    href ? (
      <a className="link" href={href} title={href} target="_blank" rel="noreferrer">
        {children}
      </a>
    ) : (
      children
    ),
  pre: ({ children }) => <Code>{children}</Code>,
  input: ({ checked }) => (checked ? "☑" : "☐"),
};

export default memo(function Markdown({ text }: { text: string }) {
  return (
    <ReactMarkdown remarkPlugins={[gfm]} components={components}>
      {text}
    </ReactMarkdown>
  );
});
