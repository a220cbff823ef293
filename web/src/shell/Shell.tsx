import { Activity, Bot, LayoutDashboard, LogOut, Menu, Moon, Plug, Search, Settings, SquareTerminal, Sun, Zap } from "lucide-react";
import { lazy, Suspense, useEffect, useState, type ReactNode } from "react";
import { toast } from "sonner";
import { Link, useLocation } from "wouter";
import { useDirectory } from "../api/directory";
import { ResumeServer } from "../settings/Server";
import { Button } from "../ui/actions";
import { words } from "../ui/format";
import { Avatar, Notice } from "../ui/parts";
import logo from "./logo.svg";
import { signOut } from "./SignIn";
import { toggleTheme, useTheme } from "./theme";

const Palette = lazy(() => import("./Palette"));

const listedAgents = 100;

const places = [
  { href: "/", name: "Overview", icon: LayoutDashboard },
  { href: "/agents", name: "Agents", icon: Bot },
  { href: "/triggers", name: "Triggers", icon: Zap },
  { href: "/connectors", name: "Connectors", icon: Plug },
  { href: "/events", name: "Events", icon: Activity },
  { href: "/playground", name: "Playground", icon: SquareTerminal },
  { href: "/settings", name: "Settings", icon: Settings },
];

export function Shell({ children }: { children: ReactNode }) {
  const { me, agents, server_paused } = useDirectory();
  const [path] = useLocation();
  const [menu, setMenu] = useState(false);
  const [palette, setPalette] = useState(false);
  const dark = useTheme() === "dark";
  const here = (href: string) => (path === href || (href !== "/agents" && path.startsWith(`${href}/`)) ? "page" : undefined);

  useEffect(() => {
    function onKey(event: KeyboardEvent) {
      if (event.key !== "k" || !(event.metaKey || event.ctrlKey)) return;
      event.preventDefault();
      setPalette((open) => !open);
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);

  return (
    <div className="shell">
      <a className="skip button" href="#main">
        Skip to content
      </a>
      <aside className="sidebar" data-open={menu}>
        <div className="brand">
          <img src={logo} alt="" width={22} height={22} />
          <strong className="grow">Rouse</strong>
          <Button label="Go to… (Ctrl K)" icon={Search} bare onClick={() => setPalette(true)} />
          <span className="narrow-only">
            <Button label="Menu" icon={Menu} bare aria-expanded={menu} onClick={() => setMenu(!menu)} />
          </span>
        </div>
        <nav aria-label="Main" onClick={() => setMenu(false)}>
          {places.map(({ href, name, icon: Icon }) => (
            <Link key={href} href={href} aria-current={here(href)}>
              <Icon />
              {name}
            </Link>
          ))}
          {agents.length > 0 && <p className="nav-title">Your agents</p>}
          {agents.slice(0, listedAgents).map(({ id, name, state }) => (
            <Link key={id} href={`/agents/${id}`} aria-current={here(`/agents/${id}`)}>
              <Avatar id={id} name={name} />
              <span className="grow clip">{name}</span>
              {state !== "ACTIVE" && <small>Inactive</small>}
            </Link>
          ))}
          {agents.length > listedAgents && <Link href="/agents">All {agents.length.toLocaleString()} agents</Link>}
        </nav>
        <footer className="row">
          <div className="grow">
            <div className="clip">{me.name}</div>
            <small>{words(me.role)}</small>
          </div>
          <Button label={dark ? "Use the light theme" : "Use the dark theme"} icon={dark ? Sun : Moon} bare onClick={toggleTheme} />
          <Button label="Sign out" icon={LogOut} bare onClick={() => signOut().catch((error: Error) => toast.error(error.message))} />
        </footer>
      </aside>
      <main id="main" tabIndex={-1}>
        {server_paused && (
          <Notice tone="warn" action={<ResumeServer />}>
            The server is paused. No agent wakes, and chat is refused.
          </Notice>
        )}
        {children}
      </main>
      {palette && (
        <Suspense>
          <Palette places={places} close={() => setPalette(false)} />
        </Suspense>
      )}
    </div>
  );
}
