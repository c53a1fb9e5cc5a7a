# Q-learning through reset and step, then graded by the server. Run: Rscript agent.R [LAYOUT]
# Base R cannot POST, so `ask` speaks plain HTTP over a socket. For HTTPS, write it with httr2.

library(jsonlite)

url <- Sys.getenv("GRIDLAB_URL", "http://127.0.0.1:8000")
token <- Sys.getenv("GRIDLAB_TOKEN")
layout <- c(commandArgs(trailingOnly = TRUE), "trap-4x3")[1]
episodes <- 60; alpha <- 0.5; gamma <- 0.95; epsilon <- 0.1

address <- regmatches(url, regexec("^http://([^:/]+):?([0-9]*)/?$", url))[[1]]
if (length(address) == 0) stop("GRIDLAB_URL must look like http://127.0.0.1:8000")
port <- if (nzchar(address[3])) as.integer(address[3]) else 80
socket <- socketConnection(address[2], port, open = "r+b", blocking = TRUE)

# POST the body or, without one, GET.
ask <- function(path, body = NULL) {
  method <- if (is.null(body)) "GET" else "POST"
  json <- if (is.null(body)) "" else toJSON(body, digits = NA)  # By default, it rounds to 4 digits.
  request <- c(
    sprintf("%s /v1%s HTTP/1.1", method, path), sprintf("Host: %s:%d", address[2], port),
    if (nzchar(token)) paste("Authorization: Bearer", token),
    paste("Content-Length:", nchar(json, "bytes")), "", json
  )
  writeBin(charToRaw(paste(request, collapse = "\r\n")), socket)
  head <- raw()
  while (!identical(tail(head, 4), charToRaw("\r\n\r\n"))) {
    byte <- readBin(socket, "raw")
    if (length(byte) == 0) stop("the server hung up")
    head <- c(head, byte)
  }
  size <- as.integer(sub(".*content-length: ([0-9]+).*", "\\1", tolower(rawToChar(head))))
  reply <- fromJSON(rawToChar(readBin(socket, "raw", size)))
  if (!is.null(reply$detail)) stop(reply$detail)
  reply
}

session <- ask("/sessions", list(layout = layout, name = "agent.R"))
path <- paste0("/sessions/", session$id)
q <- matrix(0, session$observation_space$n, session$action_space$n)
set.seed(0)

# The server counts states and actions from 0, and R from 1.
for (episode in seq_len(episodes)) {
  state <- ask(paste0(path, "/reset"), list(seed = episode))$observation + 1
  repeat {
    choices <- which(runif(1) < epsilon | q[state, ] == max(q[state, ]))
    action <- choices[sample.int(length(choices), 1)]
    step <- ask(paste0(path, "/step"), list(action = action - 1))
    # After termination there is no future value. After truncation there still is.
    future <- if (step$terminated) 0 else max(q[step$observation + 1, ])
    q[state, action] <- q[state, action] + alpha * (step$reward + gamma * future - q[state, action])
    state <- step$observation + 1
    if (step$terminated || step$truncated) break
  }
  # The server grades each snapshot, and the page replays them.
  if (episode %% 10 == 0) report <- ask(paste0(path, "/snapshots"), list(q = q, gamma = gamma))
}

cat(sprintf("value %.6f\ngap %.6f\n", report$evaluation$value, report$evaluation$gap))
for (message in ask(paste0(path, "/diagnosis"))$findings$message) writeLines(message)
close(socket)
