import type { SignatureScheme } from "../gql/graphql";

interface Sender {
  name: string;
  /** What to do at the sender. */
  steps: string[];
  /** The sender makes the secret, and Rouse must be told it. */
  theirs?: boolean;
}

const paste = "Here, choose Rotate secret and paste it in, unless you gave it when you made the connector.";
const theirs = (name: string, where: string, secret: string): Sender => ({ name, theirs: true, steps: [where, `Copy ${secret}.`, paste] });

export const senders: Record<Exclude<SignatureScheme, "SLACK">, Sender> = {
  GITHUB: {
    name: "GitHub",
    steps: [
      "In the repository, open Settings > Webhooks > Add webhook.",
      "Paste the URL into Payload URL, and the secret into Secret.",
      "Choose the events and save. GitHub's ping shows here as a filtered event.",
    ],
  },
  GITLAB: {
    name: "GitLab",
    steps: [
      "In the project, open Settings > Webhooks and add a webhook.",
      "Paste the URL, and put the secret into Secret token.",
      "Choose the events and save, then use Test to send one.",
    ],
  },
  MONDAY: {
    name: "monday.com",
    steps: [
      "Add ?token= and the secret to the end of the URL. Keep the result like a password.",
      "Give it to the board's webhook integration. Rouse answers its challenge.",
      "Add a board trigger to an agent. Board triggers need no route.",
    ],
  },
  TOKEN: {
    name: "Any sender, with a token",
    steps: ["Have the sender POST to the URL.", "Send the secret in the proof header, or as a bearer token."],
  },
  HMAC_SHA256: {
    name: "Any sender, with an HMAC",
    steps: [
      "Have the sender POST to the URL.",
      "Sign the raw body with HMAC-SHA256 and the secret.",
      "Send the signature, in hex, in the proof header.",
    ],
  },
  STANDARD_WEBHOOKS: {
    name: "Standard Webhooks",
    steps: [
      "Add the URL as an endpoint at the sender.",
      "Give it the secret. If it makes its own, choose Rotate secret here and paste that in.",
    ],
  },
  ALERTMANAGER: {
    name: "Alertmanager",
    steps: ["Add a receiver with the URL under webhook_configs.", "Put the secret into http_config.authorization.credentials."],
  },
  BITBUCKET: {
    name: "Bitbucket",
    steps: ["In the repository's settings, add a webhook with the URL.", "Paste the secret into Secret, and choose the triggers."],
  },
  GRAFANA: {
    name: "Grafana",
    steps: ["Add a contact point of the type Webhook, with the URL.", "Switch on its HMAC signature, and paste the secret."],
  },
  JIRA: {
    name: "Jira",
    steps: ["In the system settings, create a webhook with the URL.", "Paste the secret into Secret, and choose the events."],
  },
  LINEAR: theirs("Linear", "In Linear's API settings, create a webhook with the URL.", "its signing secret"),
  PAGERDUTY: theirs("PagerDuty", "Create a generic webhook (v3) with the URL.", "the subscription's secret"),
  SENTRY: theirs("Sentry", "Create an internal integration with the URL as its webhook.", "the integration's client secret"),
  SHOPIFY: theirs("Shopify", "Subscribe your app to a topic, with the URL as its address.", "the app's client secret"),
  STRIPE: theirs("Stripe", "Add a webhook endpoint with the URL.", "its signing secret, which starts with whsec_"),
  SVIX: theirs("Svix", "Add an endpoint with the URL.", "its signing secret, which starts with whsec_"),
};

export const senderOf = (scheme?: SignatureScheme | null) => (scheme && scheme !== "SLACK" ? senders[scheme] : undefined);

/** The header that carries the proof, for the schemes that let a connector name another. */
export const proofHeaders: Partial<Record<SignatureScheme, string>> = { TOKEN: "X-Webhook-Secret", HMAC_SHA256: "X-Hub-Signature-256" };

/** Secrets that this page was shown, by connector. They are gone after a reload. */
export const freshSecrets = new Map<string, string>();
