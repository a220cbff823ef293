import { Missing } from "../shell/Failures";
import { Page, Tabs } from "../ui/parts";
import { Audit, Tokens } from "./Access";
import { Alerts } from "./Alerts";
import { Providers } from "./Providers";
import { Server } from "./Server";
import { ToolServers } from "./ToolServers";

export const settingsTabs = {
  providers: "Providers",
  tools: "Tool servers",
  alerts: "Alerts",
  tokens: "Tokens",
  audit: "Audit log",
  server: "Server",
};
const panels = new Map(
  Object.entries({ providers: Providers, tools: ToolServers, alerts: Alerts, tokens: Tokens, audit: Audit, server: Server }),
);

export function Settings({ tab = "providers" }: { tab?: string }) {
  const Panel = panels.get(tab);
  return (
    <Page title="Settings" tabs={<Tabs base="/settings" current={tab} tabs={settingsTabs} />}>
      {Panel ? <Panel /> : <Missing what="page" />}
    </Page>
  );
}
