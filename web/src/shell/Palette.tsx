import { Command } from "cmdk";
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
  const groups: Record<string, Place[]> = {
    Pages: places,
    Agents: agents.map(({ id, name }) => ({ href: `/agents/${id}`, name })),
    Connectors: connectors.map(({ id, name }) => ({ href: `/connectors/${id}`, name })),
    Settings: Object.entries(settingsTabs).map(([tab, name]) => ({ href: `/settings/${tab}`, name })),
  };
  return (
    <Command.Dialog open onOpenChange={close} label="Go to" overlayClassName="overlay" contentClassName="dialog palette">
      <Command.Input placeholder="Go to a page, an agent or a connector…" />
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
