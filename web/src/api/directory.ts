import { createContext, use } from "react";
import { graphql } from "../gql";
import type { DirectoryQuery, Role } from "../gql/graphql";

/** What most pages need: the caller, and the names behind ids. */
export const Directory = graphql(`
  query Directory {
    me {
      id
      name
      role
    }
    server_paused
    custom_agents {
      id
      state
      kind
      model
      provider_id
      profile {
        name
        role
      }
    }
    connectors {
      id
      name
      kind
      scheme
      url
      health {
        state
      }
    }
    providers {
      id
      name
      kind
      model
      base_url
      has_api_key
      is_default
    }
  }
`);

export const DirectoryContext = createContext<DirectoryQuery | null>(null);

const roles: Role[] = ["READER", "OPERATOR", "ADMIN"];

const indexed = new WeakMap<DirectoryQuery, ReturnType<typeof index>>();

function index(directory: DirectoryQuery) {
  const agents = (directory.custom_agents ?? []).map((agent) => ({ ...agent, name: agent.profile?.name ?? `Agent ${agent.id}` }));
  const names = new Map(agents.map(({ id, name }) => [id, name]));
  return {
    ...directory,
    agents,
    agentName: (id?: string | null) => names.get(id!) ?? `Agent ${id}`,
    connectorName: (id?: string | null) => directory.connectors.find((door) => door.id === id)?.name ?? `Connector ${id}`,
  };
}

/** Every row of a list asks for this, so they share one index of it. */
export function useDirectory() {
  const directory = use(DirectoryContext)!;
  if (!indexed.has(directory)) indexed.set(directory, index(directory));
  return indexed.get(directory)!;
}

/** Says why the caller may not do what needs `role`, or gives undefined if it may. */
export function useRefusal(role?: Role) {
  const mine = use(DirectoryContext)?.me.role;
  return role && mine && roles.indexOf(mine) < roles.indexOf(role) ? `This needs the role ${role}, and your token has ${mine}.` : undefined;
}
