// A real Postgres for tests. Start it once per file and take a fresh schema per test.
import { randomUUID } from "node:crypto";
import { PostgreSqlContainer } from "@testcontainers/postgresql";
import { Pool } from "pg";

const IMAGE = "postgres:17-alpine"; // Match the version you deploy.

export interface TestServer {
  url: string;
  stop(): Promise<void>;
}

export interface TestSchema {
  pool: Pool;
  drop(): Promise<void>;
}

/** Starts a container, unless TEST_DATABASE_URL names a server meant for tests. */
export async function startPostgres(): Promise<TestServer> {
  const url = process.env.TEST_DATABASE_URL;
  if (url) return { url, stop: async () => {} };

  const container = await new PostgreSqlContainer(IMAGE).start();
  return {
    url: container.getConnectionUri(),
    async stop() {
      await container.stop();
    },
  };
}

/** Isolates by schema rather than by rollback, so the code under test can really commit. */
export async function createSchema(url: string): Promise<TestSchema> {
  const name = `test_${randomUUID().replaceAll("-", "")}`;
  const pool = new Pool({ connectionString: url, options: `-c search_path=${name}` });
  await pool.query(`CREATE SCHEMA ${name}`);
  return {
    pool,
    async drop() {
      try {
        await pool.query(`DROP SCHEMA ${name} CASCADE`);
      } finally {
        await pool.end();
      }
    },
  };
}
