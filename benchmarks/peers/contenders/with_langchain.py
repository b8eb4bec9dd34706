"""LangChain's SQL agent, built as its tutorial builds it. It has no checkpointer, which would only slow it."""

from serve import serve

# The tutorial's instructions in other words, at about the same length.
PROMPT = """You are an agent that works with a SQL database. For each question, write a valid {dialect} query, \
run it, read the result and give the answer. Keep a query to 5 rows at most, unless the user says how many they want.

Sort by a fitting column where that brings the most telling rows to the top. Do not select every column of a \
table: ask for those alone that bear on the question.

You MUST check each query a second time before you run it. If running it gives an error, rewrite it and try once more.

NEVER send a statement that changes the database (INSERT, UPDATE, DELETE, DROP and the like).

ALWAYS begin by listing the tables of the database, to see what can be queried. Do NOT leave this step out.

After that, ask for the schema of the tables that matter most."""


def start(db):
    from langchain.agents import create_agent
    from langchain_community.agent_toolkits import SQLDatabaseToolkit
    from langchain_community.utilities import SQLDatabase
    from langchain_openai import ChatOpenAI

    model, database = ChatOpenAI(model="scripted"), SQLDatabase.from_uri(f"sqlite:///{db}")
    tools = SQLDatabaseToolkit(db=database, llm=model).get_tools()
    agent = create_agent(model, tools, system_prompt=PROMPT.format(dialect=database.dialect))
    threads = {}

    def ask(question, thread):
        messages = [*threads.get(thread, []), {"role": "user", "content": question}]
        threads[thread] = agent.invoke({"messages": messages})["messages"]
        return threads[thread][-1].content

    return ask


serve(start)
