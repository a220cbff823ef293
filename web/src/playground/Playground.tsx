import { GraphiQL, type GraphiQLProps } from "graphiql";
import "graphiql/style.css";
import { getOperationAST, parse } from "graphql";
import { send, socket } from "../api/client";
import { useDirectory } from "../api/directory";
import { useTheme } from "../shell/theme";
import { Page } from "../ui/parts";
import { keepAccessible } from "./accessible";
import { examples } from "./examples";
import "./playground.css";

// GraphiQL reads the editor a moment after a change, so it may still name the previous tab's operation.
function operationOf(query: string, name?: string | null) {
  try {
    const document = parse(query);
    return getOperationAST(document, name) ?? getOperationAST(document);
  } catch {
    return null; // The server says what is wrong.
  }
}

const fetcher: GraphiQLProps["fetcher"] = (asked) => {
  const operation = operationOf(asked.query, asked.operationName);
  const params = { ...asked, operationName: operation?.name?.value };
  const kind = operation?.operation;
  // GraphiQL's types ask for error instances, but it only prints them.
  return (kind === "subscription" ? socket.iterate(params) : send("/graphql", "POST", params)) as ReturnType<GraphiQLProps["fetcher"]>;
};

export default function Playground() {
  const { agents } = useDirectory();
  return (
    <Page title="Playground" full>
      <div className="playground" ref={(root) => keepAccessible(root!)}>
        <GraphiQL fetcher={fetcher} defaultTabs={examples(agents[0]?.id ?? "1")} forcedTheme={useTheme()} isHeadersEditorEnabled={false}>
          <GraphiQL.Logo> </GraphiQL.Logo>
        </GraphiQL>
      </div>
    </Page>
  );
}
