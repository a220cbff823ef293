import { Command, defaultFilter } from "cmdk";
import { useState } from "react";
import { useLocation } from "wouter";
import { useDirectory } from "../api/directory";
import { settingsTabs } from "../settings/Settings";

interface Place {
  href: string;
  name: string;
}

export default function Palette({ places, close }: { places: Place[]; close: () => void }) {
  const { agents, connectors } = useDirectory();
  const [, navigate] = useLocation();
  const [search, setSearch] = useState("");
  const groups: Record<string, Place[]> = {
    Pages: places,
    // The list would draw every agent before it filters them.
    Agents: agents
      .map(({ id, name }) => ({ href: `/agents/${id}`, name, score: search ? defaultFilter(`${name} /agents/${id}`, search) : 1 }))
      .sort((a, b) => b.score - a.score)
      .slice(0, 100),
    Connectors: connectors.map(({ id, name }) => ({ href: `/connectors/${id}`, name })),
    Settings: Object.entries(settingsTabs).map(([tab, name]) => ({ href: `/settings/${tab}`, name })),
  };
  return (
    <Command.Dialog open onOpenChange={close} label="Go to" overlayClassName="overlay" contentClassName="dialog palette">
      <Command.Input value={search} onValueChange={setSearch} placeholder="Go to a page, an agent or a connector…" />
      <Command.List>
        <Command.Empty>Nothing has that name.</Command.Empty>
        {Object.entries(groups).map(
          ([heading, group]) =>
            group.length > 0 && (
              <Command.Group key={heading} heading={heading}>
                {group.map(({ href, name }) => (
                  <Command.Item
                    key={href}
                    value={`${name} ${href}`}
                    onSelect={() => {
                      navigate(href);
                      close();
                    }}
                  >
                    {name}
                  </Command.Item>
                ))}
              </Command.Group>
            ),
        )}
      </Command.List>
    </Command.Dialog>
  );
}
