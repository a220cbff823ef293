import { SearchX, TriangleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";
import { Link } from "wouter";
import { Button } from "../ui/actions";
import { Empty, Page } from "../ui/parts";

export function Missing({ what }: { what: string }) {
  return (
    <Empty
      icon={SearchX}
      title={`There is no such ${what}`}
      action={
        <Link className="button" href="/">
          Go to the overview
        </Link>
      }
    >
      It may have been deleted, or the address may be mistyped.
    </Empty>
  );
}

export function NotFound({ what }: { what: string }) {
  return (
    <Page title="Not found">
      <Missing what={what} />
    </Page>
  );
}

/** Catches a page that fails, as one does whose lazy part has gone with an upgrade. Another path clears it. */
export class Boundary extends Component<{ path: string; children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  componentDidUpdate(before: { path: string }) {
    if (this.state.error && before.path !== this.props.path) this.setState({ error: undefined });
  }

  render() {
    if (!this.state.error) return this.props.children;
    return (
      <Empty icon={TriangleAlert} title="This page could not be shown" action={<Button label="Reload" onClick={() => location.reload()} />}>
        {this.state.error.message}
      </Empty>
    );
  }
}
