export interface Answer {
  readonly status: number;
  readonly type: string;
  readonly body: string;
}

export function inJson(status: number, value: unknown): Answer {
  return { status, type: "application/json", body: JSON.stringify(value ?? null) };
}

export function refusal(status: number, error: string): Answer {
  return inJson(status, { error });
}
