import { Coins, Cpu } from "lucide-react";
import { useState } from "react";
import { request } from "../api/client";
import { useDirectory } from "../api/directory";
import { useApi } from "../api/hooks";
import { graphql } from "../gql";
import type { DirectoryQuery, ModelPrice, ProviderKind, ProviderTest } from "../gql/graphql";
import { Action, editOrAdd, FormDialog, Remove } from "../ui/actions";
import { Checkbox, Input, Secret, Select, type Values } from "../ui/form";
import { money } from "../ui/format";
import { Badge, Card, Empty, Loaded, Row, Rows } from "../ui/parts";

const CreateProvider = graphql(`
  mutation CreateProvider($input: ProviderInput!) {
    create_provider(input: $input) {
      id
    }
  }
`);
const UpdateProvider = graphql(`
  mutation UpdateProvider($id: ID!, $input: ProviderUpdate!) {
    update_provider(id: $id, input: $input) {
      id
    }
  }
`);
const DeleteProvider = graphql(`
  mutation DeleteProvider($id: ID!) {
    delete_provider(id: $id) {
      success
    }
  }
`);
const TestProvider = graphql(`
  mutation TestProvider($id: ID!) {
    test_provider(id: $id) {
      ok
      error
      model
    }
  }
`);
const Prices = graphql(`
  query Prices {
    model_prices {
      model
      input_per_million
      output_per_million
    }
  }
`);
const SetPrice = graphql(`
  mutation SetPrice($model: String!, $input: Float!, $output: Float!) {
    set_model_price(model: $model, input_per_million: $input, output_per_million: $output) {
      model
    }
  }
`);
const DeletePrice = graphql(`
  mutation DeletePrice($model: String!) {
    delete_model_price(model: $model) {
      success
    }
  }
`);

type Provider = DirectoryQuery["providers"][number];

const kinds: Record<ProviderKind, string> = { OPENAI: "OpenAI or compatible", ANTHROPIC: "Anthropic", DRY_RUN: "Dry run" };

export function Providers() {
  return (
    <>
      <Card title="Providers" hint="The model APIs that agents think with." flush actions={<ProviderDialog />}>
        <Rows
          of={useDirectory().providers}
          empty={
            <Empty icon={Cpu} title="No providers yet">
              Agents cannot answer until there is one.
            </Empty>
          }
        >
          {(provider) => <ProviderRow key={provider.id} provider={provider} />}
        </Rows>
      </Card>
      <Card title="Model prices" hint="For a million tokens, in a currency of your choice." flush actions={<PriceDialog />}>
        <Loaded query={useApi(Prices)}>
          {({ model_prices }) => (
            <Rows
              of={model_prices}
              empty={
                <Empty icon={Coins} title="No prices yet">
                  With a model's price, its runs show their cost.
                </Empty>
              }
            >
              {(price) => (
                <Row
                  key={price.model}
                  title={<code>{price.model}</code>}
                  detail={`${money(price.input_per_million)} in · ${money(price.output_per_million)} out`}
                >
                  <PriceDialog price={price} />
                  <Remove name={`the price of ${price.model}`} needs="ADMIN" action={() => request(DeletePrice, { model: price.model })} />
                </Row>
              )}
            </Rows>
          )}
        </Loaded>
      </Card>
    </>
  );
}

function ProviderRow({ provider }: { provider: Provider }) {
  const { id, name, kind, model, base_url } = provider;
  const [test, setTest] = useState<ProviderTest>();
  return (
    <Row
      lead={<Cpu />}
      title={name}
      detail={
        <>
          {[kinds[kind], model, base_url].filter(Boolean).join(" · ")}
          <div role="status" className={test?.ok ? "good" : "bad"}>
            {test && (test.ok ? `Connected: ${test.model ?? name} answered.` : test.error)}
          </div>
        </>
      }
    >
      {provider.is_default && <Badge>Default</Badge>}
      <Action
        label="Test connection"
        needs="ADMIN"
        action={() => request(TestProvider, { id })}
        done={(result) => setTest(result.test_provider)}
      />
      <ProviderDialog provider={provider} />
      <Remove name={name} needs="ADMIN" action={() => request(DeleteProvider, { id })} />
    </Row>
  );
}

export function ProviderDialog({ provider }: { provider?: Provider }) {
  const [kind, setKind] = useState<ProviderKind>(provider?.kind ?? "OPENAI");
  function save({ name, base_url, model, api_key, make_default }: Values): Promise<unknown> {
    const input = { name: name || kinds[kind], base_url, model, api_key: api_key || undefined, make_default: !!make_default || undefined };
    return provider ? request(UpdateProvider, { id: provider.id, input }) : request(CreateProvider, { input: { ...input, kind } });
  }
  return (
    <FormDialog {...editOrAdd("provider", provider?.name)} needs="ADMIN" action={save}>
      {!provider && (
        <Select
          name="kind"
          label="Kind"
          value={kind}
          onChange={(event) => setKind(event.target.value as ProviderKind)}
          options={Object.entries(kinds)}
          hint={kind === "DRY_RUN" && "Calls no model, and answers with the prompt."}
        />
      )}
      <Input name="name" label="Name" initial={provider?.name} placeholder={kinds[kind]} />
      {kind !== "DRY_RUN" && (
        <>
          <Input name="model" label="Model" mono initial={provider?.model} hint="For agents that name none." />
          <Input
            name="base_url"
            label="Base URL"
            mono
            initial={provider?.base_url}
            hint={`Leave it empty for the vendor's own.${kind === "OPENAI" ? " For Ollama, vLLM or llama.cpp, it ends in /v1." : ""}`}
          />
          <Secret
            name="api_key"
            label="API key"
            hint={provider?.has_api_key ? "Leave it empty to keep the stored key." : "Stored encrypted, and never shown."}
          />
          {!provider?.is_default && <Checkbox name="make_default" label="Make it the default" />}
        </>
      )}
    </FormDialog>
  );
}

function PriceDialog({ price }: { price?: ModelPrice }) {
  return (
    <FormDialog
      {...editOrAdd("price", price?.model)}
      needs="ADMIN"
      action={(values) =>
        request(SetPrice, { model: values.model!, input: Number(values.input_per_million), output: Number(values.output_per_million) })
      }
    >
      <Input name="model" label="Model" mono required readOnly={!!price} initial={price?.model} />
      <div className="fields">
        <Input
          name="input_per_million"
          label="A million input tokens"
          type="number"
          step="any"
          required
          initial={price?.input_per_million}
        />
        <Input
          name="output_per_million"
          label="A million output tokens"
          type="number"
          step="any"
          required
          initial={price?.output_per_million}
        />
      </div>
    </FormDialog>
  );
}
