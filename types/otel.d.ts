/**
 * Gives each call an OpenTelemetry span under the active one, and makes that span's context the
 * active one inside the task. It needs the package `@opentelemetry/api`.
 * @returns A function that undoes it.
 */
export function instrument(): () => void;
