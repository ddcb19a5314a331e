// Production and tests use this same class; only the pool differs.
import type { Pool } from "pg";

export interface Order {
  reference: string;
  quantity: number;
}

/** Stands in for the project's real migrations. */
export async function migrate(pool: Pool): Promise<void> {
  await pool.query(`
    CREATE TABLE orders (
      reference text PRIMARY KEY,
      quantity integer NOT NULL CHECK (quantity > 0)
    )`);
}

export class OrderRepository {
  readonly #pool: Pool;

  constructor(pool: Pool) {
    this.#pool = pool;
  }

  /** The key decides what is a duplicate. Looking first would let two concurrent callers both in. */
  async add(order: Order): Promise<"added" | "duplicate"> {
    const { rowCount } = await this.#pool.query(
      "INSERT INTO orders (reference, quantity) VALUES ($1, $2) ON CONFLICT (reference) DO NOTHING",
      [order.reference, order.quantity],
    );
    return rowCount === 1 ? "added" : "duplicate";
  }

  /** Resolves to undefined only when there is no such order; a database failure rejects. */
  async find(reference: string): Promise<Order | undefined> {
    const { rows } = await this.#pool.query<Order>(
      "SELECT reference, quantity FROM orders WHERE reference = $1",
      [reference],
    );
    return rows[0];
  }
}
