<!-- For a Flume that logs with Log4j 2. The agent reads the level from the start of each line. -->
<Configuration status="ERROR" shutdownHook="disable">
  <Appenders>
    <Console name="agent" target="SYSTEM_ERR">
      <PatternLayout pattern="%p %c - %m{nolookups}%n"/>
    </Console>
  </Appenders>
  <Loggers>
    <Root level="${sys:sluice.log.level}">
      <AppenderRef ref="agent"/>
    </Root>
  </Loggers>
</Configuration>
