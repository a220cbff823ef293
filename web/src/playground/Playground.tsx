import { GraphiQL, type GraphiQLProps } from "graphiql";
import "graphiql/style.css";
import { getOperationAST } from "graphql";
import { send, socket } from "../api/client";
import { useDirectory } from "../api/directory";
import { useTheme } from "../shell/theme";
import { Page } from "../ui/parts";
import { keepAccessible } from "./accessible";
import { examples } from "./examples";
import "./playground.css";

const fetcher: GraphiQLProps["fetcher"] = (params, options) => {
  const kind = options?.documentAST && getOperationAST(options.documentAST, params.operationName)?.operation;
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
