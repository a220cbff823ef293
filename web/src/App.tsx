import { lazy, Suspense } from "react";
import { Toaster } from "sonner";
import { Redirect, Route, Switch, useLocation } from "wouter";
import { AgentPage } from "./agent/AgentPage";
import { Agents } from "./agent/Agents";
import { SessionLink } from "./chat/Chat";
import { ConnectorPage } from "./connector/ConnectorPage";
import { Connectors } from "./connector/Connectors";
import { EventPage } from "./event/EventPage";
import { Events } from "./event/Events";
import { Overview } from "./overview/Overview";
import { Settings } from "./settings/Settings";
import { Boundary, NotFound } from "./shell/Failures";
import { Shell } from "./shell/Shell";
import { Gate } from "./shell/SignIn";
import { useTheme } from "./shell/theme";
import { AllTriggers } from "./trigger/Triggers";
import { Skeleton } from "./ui/parts";

const Playground = lazy(() => import("./playground/Playground"));

// A new first segment also goes into `sections` in web.go.
export function App() {
  const [path] = useLocation();
  return (
    <>
      <Gate>
        <Shell>
          <Boundary path={path}>
            <Suspense fallback={<Skeleton />}>
              <Switch>
                <Route path="/" component={Overview} />
                <Route path="/agents" component={Agents} />
                <Route<{ id: string; tab?: string; item?: string }> path="/agents/:id/:tab?/:item?">
                  {(params) => <AgentPage key={params.id} {...params} />}
                </Route>
                <Route path="/sessions/:id">{({ id }) => <SessionLink id={id} />}</Route>
                <Route path="/triggers" component={AllTriggers} />
                <Route path="/connectors" component={Connectors} />
                <Route path="/connectors/:id">{({ id }) => <ConnectorPage key={id} id={id} />}</Route>
                <Route path="/events" component={Events} />
                <Route path="/events/:id">{({ id }) => <EventPage key={id} id={id} />}</Route>
                <Route path="/settings/:tab?">{({ tab }) => <Settings tab={tab} />}</Route>
                <Route path="/playground">
                  <Playground />
                </Route>
                <Route path="/sign-in">
                  <Redirect to="/" replace />
                </Route>
                <Route>
                  <NotFound what="page" />
                </Route>
              </Switch>
            </Suspense>
          </Boundary>
        </Shell>
      </Gate>
      <Toaster theme={useTheme()} />
    </>
  );
}
