import cronstrue from "cronstrue";

/** The words come from a library and the times from the server, so an expression that only the server reads shows as typed. */
export function inWords(cron: string) {
  try {
    return cronstrue.toString(cron, { logicalAndDayFields: false });
  } catch {
    return cron;
  }
}

export default function CronWords({ cron }: { cron: string }) {
  return inWords(cron);
}
